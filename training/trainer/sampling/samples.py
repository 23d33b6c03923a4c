"""A piece of a picture with its labels, in the network's pixels, and the ways to cut and to join them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.crops import Pixels
from models.engines.engine import PADDING_GREY
from models.opencv import cv2
from training.evaluation.matching import share_inside
from training.examples import Example, Xyxy

LEAST_SHOWN = 0.7  # A person of whom less shows is neither taught nor denied.


class Sample(NamedTuple):
    rgb: Pixels
    people: Xyxy
    ignore: Xyxy
    checked: Xyxy | None = None  # As an example's.

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]


def window(
    example: Example,
    rgb: Pixels,
    centre: NDArray[np.floating],
    size_wh: tuple[int, int],
    scale: float,
    degrees: float = 0,
) -> Sample:
    """The part around `centre`, enlarged as detection does it, and moved to lie inside the picture if it can."""
    half = np.array(size_wh) / 2
    centre = np.maximum(np.minimum(centre, example.size_wh - half / scale), half / scale)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turn = scale * np.array([[cos, -sin], [sin, cos]])
    shift = half - turn @ centre
    matrix = np.column_stack([turn, shift + turn.sum(axis=1) / 2 - 0.5])  # OpenCV counts from a pixel's centre.
    pixels = cv2.warpAffine(rgb, matrix, size_wh, flags=cv2.INTER_CUBIC, borderValue=PADDING_GREY)

    def moved(xyxy: Xyxy) -> Xyxy:
        middle = (xyxy[:, :2] + xyxy[:, 2:]) / 2 @ turn.T + shift
        # The bounds of the ellipse in the box: those of its corners would be far too loose.
        reach = np.sqrt(((xyxy[:, 2:] - xyxy[:, :2]) / 2) ** 2 @ (turn**2).T)
        return np.hstack([middle - reach, middle + reach]).astype(np.float32)

    people, frame = moved(example.people), np.array([[0, 0, *size_wh]], np.float32)
    shown = share_inside(people, frame)[:, 0]
    ignore = np.concatenate([moved(example.ignore), people[(shown > 0) & (shown < LEAST_SHOWN)]])
    ignore = ignore[share_inside(ignore, frame)[:, 0] > 0]
    limit = frame[0, [2, 3, 2, 3]]
    checked = None if example.checked is None else moved(example.checked).clip(0, limit)
    people = people[shown >= LEAST_SHOWN].clip(0, limit)
    return Sample(np.asarray(pixels, np.uint8), people, ignore.clip(0, limit), checked)


def overlay(under: Sample, over: Sample, left: int, top: int) -> Sample:
    """Lay one sample on another. People whom it hides are dropped, or ignored if part of them still shows."""
    width, height = over.size_wh
    rgb = under.rgb.copy()
    rgb[top : top + height, left : left + width] = over.rgb
    corner = np.array([left, top] * 2, np.float32)
    covered = np.array([[left, top, left + width, top + height]], np.float32)
    shown = 1 - share_inside(under.people, covered)[:, 0]
    ignore = np.concatenate([under.ignore, under.people[shown < LEAST_SHOWN]])
    return Sample(
        rgb,
        np.concatenate([under.people[shown >= LEAST_SHOWN], over.people + corner]),
        np.concatenate([ignore[share_inside(ignore, covered)[:, 0] < 0.99], over.ignore + corner]),
    )
