"""Small pictures cut from a frame: a box with its context, thumbnails and viewer tiles."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.opencv import cv2

Pixels = NDArray[np.uint8]

CROP_PX = 128
TILE_PX = 512
# Full colour resolution: subsampling would smear a red jacket that is two pixels wide.
_JPEG = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


def context_window(xyxy: Sequence[float], size_wh: tuple[int, int]) -> tuple[int, int, int, int]:
    """Whole pixels around a box, as xyxy: a square, unless the picture is smaller than that."""
    x1, y1, x2, y2 = xyxy
    side = round(1.25 * max(x2 - x1, y2 - y1) + 24)
    width, height = min(side, size_wh[0]), min(side, size_wh[1])
    left = min(max(round((x1 + x2 - width) / 2), 0), size_wh[0] - width)
    top = min(max(round((y1 + y2 - height) / 2), 0), size_wh[1] - height)
    return left, top, left + width, top + height


def shrunk(rgb: Pixels, longest_px: int) -> Pixels:
    height, width = rgb.shape[:2]
    scale = longest_px / max(height, width)
    if scale >= 1:
        return rgb
    # Averaging every pixel of a large window costs far more than it shows.
    step = max(int(0.5 / scale), 1)
    size_wh = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(rgb[::step, ::step], size_wh, interpolation=cv2.INTER_AREA))


def crop_jpeg(rgb: Pixels, window: Sequence[int]) -> bytes:
    left, top, right, bottom = window
    return jpeg(shrunk(rgb[top:bottom, left:right], CROP_PX))


def tile(rgb: Pixels, level: int, column: int, row: int) -> Pixels:
    """A square of TILE_PX << level pixels, shrunk by 2**level. Smaller at the edges, and empty past them."""
    span = TILE_PX << level
    part = rgb[row * span : (row + 1) * span, column * span : (column + 1) * span]
    if level == 0 or not part.size:
        return part
    size_wh = max(part.shape[1] >> level, 1), max(part.shape[0] >> level, 1)
    return np.asarray(cv2.resize(part, size_wh, interpolation=cv2.INTER_AREA))


def jpeg(rgb: Pixels, quality: int = 92) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality, *_JPEG])[
        1
    ].tobytes()


def png(rgb: Pixels) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
