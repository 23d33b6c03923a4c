"""From a planned sheet to its pixels, on the CPU. `gpu.painting` gives the same on a graphics card."""

import numpy as np
from numpy.typing import NDArray

from models.engines.engine import PADDING_GREY, Patch, Sheet
from models.opencv import cv2

LEAST_STEP = 0.4  # Interpolating to a smaller scale would pass over too many pixels.


def paint(sheet: Sheet) -> NDArray[np.uint8]:
    pixels = np.full((sheet.size_wh[1], sheet.size_wh[0], 3), PADDING_GREY[0], np.uint8)
    for patch in sheet.patches:
        (left, top), (width, height) = patch.corner_xy, patch.size_wh
        pixels[top : top + height, left : left + width] = scaled(patch)
    return pixels


def scaling_steps(from_wh: tuple[int, int], to_wh: tuple[int, int]) -> tuple[int, bool]:
    """How often the pixels are halved first, and whether what is left is then interpolated bicubically or linearly."""
    scale, halvings = min(to_wh[0] / from_wh[0], to_wh[1] / from_wh[1]), 0
    while scale < LEAST_STEP and min(from_wh) >> halvings > 1:
        scale, halvings = scale * 2, halvings + 1
    return halvings, scale >= 1


def scaled(patch: Patch) -> NDArray[np.uint8]:
    left, top, right, bottom = patch.xyxy
    halvings, is_cubic = scaling_steps((right - left, bottom - top), patch.size_wh)
    pixels = patch.rgb[top:bottom, left:right]
    for _ in range(halvings):
        pixels = _halved(pixels)
    resized = cv2.resize(pixels, patch.size_wh, interpolation=cv2.INTER_CUBIC if is_cubic else cv2.INTER_LINEAR)
    return np.asarray(cv2.flip(resized, 1) if patch.mirrored else resized, np.uint8)


def _halved(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The mean of each four pixels. OpenCV averages several times faster at this scale than at any other."""
    height, width = (side // 2 for side in rgb.shape[:2])
    return np.asarray(cv2.resize(rgb[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA))
