"""What a person wears, from the colours down the middle of their box. Nothing here could tell a face.

A description has a soft histogram of lightness and of the two Lab colour axes for each of eight bands from head to
foot, and then each named colour's share of the upper and of the lower body. The mean of a track's descriptions is one
too, and a better one.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detector.boxes import Floats
from detector.crops import Pixels
from detector.people import COLOURS
from models.opencv import cv2

HEIGHT, WIDTH, BANDS = 32, 12, 8
LIGHTNESS_BINS, COLOUR_BINS = 6, 5
HISTOGRAMS = BANDS * (LIGHTNESS_BINS + 2 * COLOUR_BINS)
LENGTH = HISTOGRAMS + 2 * len(COLOURS)
# Towards a box's sides, more and more is background.
_CENTRAL = np.exp(-(np.linspace(-1, 1, WIDTH) ** 2) / (2 * 0.3**2))
_CENTRAL /= _CENTRAL.sum()
TORSO, LEGS, MIDDLE = slice(7, 15), slice(18, 24), slice(12, 24)
WHOLE_FIGURE = 1.3  # Height over width. Anyone squatter sits, lies or is cut off, and their legs could be anywhere.
FAINTEST_CHROMA, FAINTEST_BLUE = 10, 7  # Denim is a dull blue.
# Shadows and folds are black or grey in any garment, so a hue counts for more.
_PROMINENCE = np.array([1, 1, 1] + [1.5] * (len(COLOURS) - 3))
# Where each hue ends, in degrees.
_HUES = {15: "red", 42: "orange", 70: "yellow", 170: "green", 255: "blue", 315: "purple", 335: "pink", 361: "red"}


def describe(rgb: Pixels, xyxy: ArrayLike) -> Floats:
    """(N, LENGTH), for N boxes in `rgb`."""
    boxes = np.reshape(xyxy, (-1, 4))
    return np.array([_described(rgb, *box) for box in boxes.tolist()], np.float32).reshape(-1, LENGTH)


def distance(these: Floats, those: Floats) -> Floats:
    """(N, M) Hellinger distances between descriptions: 0 for the same colours, and 1 for none in common."""
    ours, theirs = (np.sqrt(each[:, :HISTOGRAMS]) for each in (these, those))
    ours, theirs = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (ours, theirs))
    return np.sqrt((1 - ours @ theirs.T).clip(0))


def colours(description: Floats) -> tuple[str | None, str | None]:
    """The main colour of the upper body, and of the lower where that is in view."""
    upper, lower = description[HISTOGRAMS:].reshape(2, -1)
    first, second = (COLOURS[(part * _PROMINENCE).argmax()] if part.sum() > 0.3 else None for part in (upper, lower))
    return first, second


def _described(rgb: Pixels, x1: float, y1: float, x2: float, y2: float) -> Floats:
    left, top = min(max(round(x1), 0), rgb.shape[1] - 1), min(max(round(y1), 0), rgb.shape[0] - 1)
    inside = rgb[top : max(round(y2), top + 1), left : max(round(x2), left + 1)]
    patch = cv2.resize(inside, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    lab = cv2.cvtColor(patch, cv2.COLOR_RGB2Lab)
    # Most clothes are dark and dull, so the bins are finest there.
    lightness = np.sqrt(lab[..., 0] / 100) * (LIGHTNESS_BINS - 1)
    red_green, yellow_blue = np.moveaxis(np.arcsinh(lab[..., 1:] / 6) + COLOUR_BINS // 2, -1, 0)
    rows = [_binned(lightness, LIGHTNESS_BINS), _binned(red_green, COLOUR_BINS), _binned(yellow_blue, COLOUR_BINS)]
    bands = np.hstack(rows).reshape(BANDS, HEIGHT // BANDS, -1).mean(axis=1)
    named = _binned(_named(lab, cv2.cvtColor(patch, cv2.COLOR_RGB2HSV)[..., 0]), len(COLOURS))
    is_whole = y2 - y1 >= WHOLE_FIGURE * (x2 - x1)
    upper, lower = named[TORSO if is_whole else MIDDLE].mean(axis=0), named[LEGS].mean(axis=0) * is_whole
    return np.concatenate([bands.ravel(), upper, lower])


def _binned(places: NDArray[np.number], bins: int) -> Floats:
    """A histogram for each row. A place between two bins is shared by them."""
    return _CENTRAL @ (1 - np.abs(np.clip(places, 0, bins - 1)[..., None] - np.arange(bins))).clip(0)


def _named(lab: NDArray[np.number], hue: NDArray[Any]) -> NDArray[np.int64]:
    """Each pixel's place in COLOURS."""
    lightness, chroma = lab[..., 0], np.hypot(lab[..., 1], lab[..., 2])
    by_hue = np.array([COLOURS.index(name) for name in _HUES.values()])[np.digitize(hue, list(_HUES))]
    is_red, is_blue, is_pink = (by_hue == COLOURS.index(name) for name in ("red", "blue", "pink"))
    is_plain = chroma < np.where(is_blue & (lightness > 20), FAINTEST_BLUE, FAINTEST_CHROMA)
    rules = {
        "black": (is_plain & (lightness < 28)) | (lightness < 8),
        "white": is_plain & (lightness > 75),
        "grey": is_plain,
        "red": is_pink & (lightness < 40),
        "pink": is_red & (lightness > 62) & (chroma < 50),
        "brown": (hue < 60) & np.where(is_red, chroma < 18, (chroma < 28) | (lightness < 42)),
    }
    return np.select(list(rules.values()), [COLOURS.index(name) for name in rules], by_hue)
