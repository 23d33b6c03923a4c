"""Labelled pictures: what a model is trained and scored on."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from base.errors import UserError
from detector.crops import Pixels
from training.datasets.model import Dataset, DatasetPicture

Xyxy = NDArray[np.float32]


class TrainingError(UserError):
    """A model cannot be trained as asked."""


def as_xyxy(boxes: Iterable[Sequence[float]] = ()) -> Xyxy:
    return np.array(list(boxes), np.float32).reshape(-1, 4)


@dataclass(frozen=True, eq=False)
class Example:
    """`pixels` gives the upright RGB picture or raises RefusedFile, and can be pickled. Boxes are (N, 4).

    `time_s` orders a capture's pictures, from any origin. `corrected` are the boxes that reviewers rejected or added.
    A half-checked picture has `checked`, the places where nobody was missed. `people` may be missing elsewhere.
    """

    name: str
    capture: str
    time_s: float
    size_wh: tuple[int, int]
    pixels: Callable[[], Pixels]
    people: Xyxy
    ignore: Xyxy = field(default_factory=as_xyxy)
    corrected: Xyxy = field(default_factory=as_xyxy)
    checked: Xyxy | None = None


def examples_of(dataset: Dataset, people: Collection[str] | None = None) -> list[Example]:
    """The complete pictures. `people` are class names: by default, those that name a person."""
    people = dataset.likely_people() if people is None else people
    return [_example(picture, people) for picture in dataset.pictures if picture.complete]


def _example(picture: DatasetPicture, people: Collection[str]) -> Example:
    found: list[Sequence[float]] = []
    ignored: list[Sequence[float]] = []
    for label in picture.labels:
        if label.concerns(people):
            (found if label.name in people and not (label.ignore or label.uncertain) else ignored).append(label.xyxy)
    time_s = picture.time_s if picture.time_s is not None else float(picture.frame_index or 0)
    pixels = partial(_read, DatasetPicture(picture.path, picture.name, picture.size_wh, time_s=picture.time_s))
    return Example(picture.name, picture.capture, time_s, picture.size_wh, pixels, as_xyxy(found), as_xyxy(ignored))


def _read(picture: DatasetPicture) -> Pixels:
    from training.datasets.pixels import PixelReader  # Late: training itself needs none of the decoders.

    with closing(PixelReader()) as reader:
        return reader(picture)
