"""Which parts of a fixed camera's picture have not changed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from detector.search.tiling import Tile
from models.opencv import cv2

CELL_PX = 4  # Averaging over this calms the sensor's noise, and a 12 px person still fills cells.
LEAST_CHANGE = 8  # Of 255, in any colour of any cell.


class Stillness:
    def __init__(self, frames: Sequence[NDArray[np.uint8]]) -> None:
        self._cells = [_halved(_halved(rgb)) for rgb in frames]

    def is_unchanged(self, earlier: int, later: int, tile: Tile) -> bool:
        left, top, right, bottom = tile.xyxy
        part = np.s_[top // CELL_PX : -(-bottom // CELL_PX), left // CELL_PX : -(-right // CELL_PX)]
        return bool(cv2.norm(self._cells[earlier][part], self._cells[later][part], cv2.NORM_INF) < LEAST_CHANGE)


def _halved(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """OpenCV is fastest at exactly a half."""
    size_wh = (rgb.shape[1] + 1) // 2, (rgb.shape[0] + 1) // 2
    return np.asarray(cv2.resize(rgb, size_wh, interpolation=cv2.INTER_LINEAR), np.uint8)
