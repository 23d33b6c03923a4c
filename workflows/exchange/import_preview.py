"""A data set's labels drawn on a few of its pictures, so that a misreading is seen before it is stored."""

from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from typing import TypeVar

import numpy as np

from detector import crops
from detector.crops import Pixels
from detector.photos import RefusedFile
from models.opencv import cv2
from training.datasets.model import Dataset, DatasetPicture, Label
from training.datasets.pixels import PixelReader
from workflows.names import counted, printable

PICTURES = 3
CLOSE_UPS = 3
CLOSE_UP_PX = 200
WHOLE_WH = CLOSE_UPS * CLOSE_UP_PX, 400
PERSON, OTHER, IGNORED = (0, 255, 120), (255, 170, 0), (170, 170, 255)
KEY = "Green: likely people. Orange: other classes. Lilac: ignore regions."
_GROUND = 40

_Item = TypeVar("_Item")


def drawn(dataset: Dataset) -> list[tuple[str, bytes]]:
    """A caption and a JPEG for each of a few labelled pictures, from the first to the last."""
    people, result = dataset.likely_people(), []
    labelled = [picture for picture in dataset.pictures if picture.labels]
    with_people = [picture for picture in labelled if any(label.name in people for label in picture.labels)]
    with closing(PixelReader()) as read_pixels:
        for picture in _spread(with_people or labelled, PICTURES):
            with suppress(RefusedFile):  # The import names it.
                result.append(_sheet(picture, read_pixels(picture), people))
    return result


def _spread(items: Sequence[_Item], count: int) -> list[_Item]:
    return [items[place] for place in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]


def _sheet(picture: DatasetPicture, rgb: Pixels, people: Collection[str]) -> tuple[str, bytes]:
    """The whole picture, over close-ups of a few labels: at that size alone a tiny person's box can be judged."""
    size_wh = rgb.shape[1], rgb.shape[0]
    own = [label for label in picture.labels if label.name in people and not label.ignore]
    shown = _spread(own or picture.labels, CLOSE_UPS)
    strip = np.full((CLOSE_UP_PX, WHOLE_WH[0], 3), _GROUND, np.uint8)
    for place, label in enumerate(shown):
        close_up = _view(rgb, crops.context_window(label.xyxy, size_wh), (CLOSE_UP_PX,) * 2, [label], people)
        strip[4:, place * CLOSE_UP_PX + 2 : (place + 1) * CLOSE_UP_PX - 2] = close_up[2:-2, 2:-2]
    whole = _view(rgb, (0, 0, *size_wh), WHOLE_WH, picture.labels, people)
    frame = "" if picture.time_s is None else f", frame {picture.frame_index}"
    names = ", ".join(dict.fromkeys(label.name for label in shown))
    caption = f"{picture.name}{frame}: {counted(len(picture.labels), 'label')}. Close up: {names}"
    return printable(caption), crops.jpeg(np.vstack([whole, strip]))


def _view(
    rgb: Pixels, window: Sequence[int], view_wh: tuple[int, int], labels: list[Label], people: Collection[str]
) -> Pixels:
    """A window of the picture, scaled to fit and centred. Each outline lies just outside its box."""
    left, top, right, bottom = window
    scale = min(view_wh[0] / (right - left), view_wh[1] / (bottom - top))
    width, height = max(int((right - left) * scale), 1), max(int((bottom - top) * scale), 1)
    x0, y0 = (view_wh[0] - width) // 2, (view_wh[1] - height) // 2
    view = np.full((view_wh[1], view_wh[0], 3), _GROUND, np.uint8)
    part = crops.shrunk(rgb[top:bottom, left:right], max(width, height))
    view[y0 : y0 + height, x0 : x0 + width] = cv2.resize(part, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    for label in labels:
        x1, y1, x2, y2 = np.rint((np.array(label.xyxy) - (left, top) * 2) * scale + (x0, y0) * 2).astype(int).tolist()
        colour = IGNORED if label.ignore else PERSON if label.name in people else OTHER
        cv2.rectangle(view, (x1 - 2, y1 - 2), (x2 + 1, y2 + 1), colour, 2)
    return view
