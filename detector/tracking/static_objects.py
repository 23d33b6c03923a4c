"""Boxes that have never moved, known again by their pixels: a post keeps one number however seldom it is seen.

A later box in that place joins only if the pixels are the same, so a person who stands in front gets a new number.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from detector.boxes import iou
from detector.tracking.botsort import patch
from models.opencv import cv2

PATCH_WH = (6, 12)
NOISE_LEVELS = 3.0
CHANGE_SHARE = 0.25  # Of the patch's own contrast.
MOST_GAIN = 2.0
SAME_PLACE_IOU = 0.4


@dataclass
class StaticObject:
    """`origin` is where its track began, and `pixels` what lay within `xyxy` when that last changed.

    `still_s` is how long those have been seen to stay the same, in all, and `score` is its mean meanwhile.
    """

    origin: NDArray[np.float32]
    xyxy: NDArray[np.float32]
    pixels: NDArray[np.uint8]
    seen_s: float
    still_s: float = 0.0
    score: float = 0.0

    @classmethod
    def at(cls, rgb: NDArray[np.uint8], xyxy: NDArray[np.float32], time_s: float, score: float) -> "StaticObject":
        return cls(xyxy.copy(), xyxy.copy(), patch(rgb, xyxy, PATCH_WH), time_s, score=score)

    def is_unchanged(self, rgb: NDArray[np.uint8]) -> bool:
        """Whether the same thing is still there, allowing for noise and for brighter or dimmer light."""
        now = patch(rgb, self.xyxy, PATCH_WH)
        light, contrast = self._tone
        gain = min(max((light + 1) / (sum(cv2.mean(now)) / 3 + 1), 1 / MOST_GAIN), MOST_GAIN)
        return cv2.norm(now * gain - self.pixels) / now.size**0.5 < NOISE_LEVELS + CHANGE_SHARE * contrast

    @cached_property
    def _tone(self) -> tuple[float, float]:
        return float(self.pixels.mean()), float(np.sqrt(self.pixels.var(axis=(0, 1)).mean()))

    def holds(self, xyxy: NDArray[np.float32]) -> NDArray[np.bool_]:
        return iou(self.xyxy, xyxy)[0] > SAME_PLACE_IOU

    def was_left_for(self, xyxy: NDArray[np.float32]) -> bool:
        shift = (xyxy[:2] + xyxy[2:] - self.origin[:2] - self.origin[2:]) / 2
        return bool((np.abs(shift) > (self.origin[2:] - self.origin[:2]) / 2 + 2).any())


def recognise(objects: dict[int, StaticObject], rgb: NDArray[np.uint8], xyxy: NDArray[np.float32]) -> NDArray[np.int64]:
    """For each box, the number of the unchanged object that it lies on, or 0. No object gets two boxes."""
    known = np.zeros(len(xyxy), np.int64)
    numbers = list(objects)
    overlap = iou(np.array([each.xyxy for each in objects.values()]), xyxy)
    for index, row in sorted(np.argwhere(overlap > SAME_PLACE_IOU).tolist(), key=lambda pair: -overlap[*pair]):
        if not known[row] and numbers[index] not in known and objects[numbers[index]].is_unchanged(rgb):
            known[row] = numbers[index]
    return known
