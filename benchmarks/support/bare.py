"""Pictures, labels and frames with Pillow alone, for a machine that lacks tinyspot's other libraries."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from detector.crops import Pixels
from detector.people import People
from training.evaluation.matching import match_picture
from training.evaluation.metrics import scores_of
from training.examples import Example, as_xyxy

PAN_PX = 7  # The camera moves, so no tile is spared for being unchanged.
FRAME_RATE = 30


def absent(*modules: str) -> str:
    return ", ".join(name for name in modules if not find_spec(name))


def read(path: Path) -> Pixels:
    return np.asarray(Image.open(path).convert("RGB"))


def labelled(dataset: Path) -> list[Example]:
    coco, examples = json.loads((dataset / "annotations.json").read_bytes()), []
    for image in coco["images"]:
        labels = [label for label in coco["annotations"] if label["image_id"] == image["id"]]
        xyxy = as_xyxy(label["bbox"] for label in labels)
        xyxy[:, 2:] += xyxy[:, :2]
        crowd = np.array([bool(label.get("iscrowd")) for label in labels], np.bool_)
        path = dataset / "images" / image["file_name"]
        size_wh = Image.open(path).size
        examples.append(Example(image["file_name"], "", 0, size_wh, partial(read, path), xyxy[~crowd], xyxy[crowd]))
    return examples


def ap50(examples: Iterable[Example], find: Callable[[Pixels], People]) -> float:
    found = ((find(example.pixels()), example) for example in examples)
    return scores_of([match_picture(own.xyxy, own.score, one.people, one.ignore) for own, one in found]).ap50


def panned(rgb: Pixels, size_wh: tuple[int, int], count: int) -> list[Pixels]:
    rgb = np.asarray(Image.fromarray(rgb).resize(size_wh))
    return [np.roll(rgb, PAN_PX * number, axis=1) for number in range(count)]
