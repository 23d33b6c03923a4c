"""Cut a picture into overlapping tiles at a scale. Only one tile is ever enlarged at a time."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detector.detail import OVERLAP
from models.engines.engine import SHEET_WH, TILE_MULTIPLE, Patch, Sheet
from models.engines.painting import paint


@dataclass(frozen=True)
class Tile:
    """`xyxy` is the part of the picture shown; `size_wh` is its size once scaled, before padding."""

    xyxy: tuple[int, int, int, int]
    size_wh: tuple[int, int]

    @property
    def padded_wh(self) -> tuple[int, int]:
        return _padded(self.size_wh[0]), _padded(self.size_wh[1])


def plan_whole(size_wh: tuple[int, int], scale: float) -> Tile:
    return Tile((0, 0, *size_wh), _scaled(*size_wh, scale))


def plan_tiles(size_wh: tuple[int, int], scale: float, tile_side: int) -> list[Tile]:
    """The fewest equal tiles of at most `tile_side` that cover the scaled picture and overlap by OVERLAP or more."""
    (lefts, width), (tops, height) = (_spans(length, scale, tile_side) for length in size_wh)
    scaled = _scaled(width, height, scale)
    return [Tile((left, top, left + width, top + height), scaled) for top in tops for left in lefts]


def plan_sheets(size_wh: tuple[int, int], scale: float, overlap: int) -> list[Tile]:
    """Tiles as large as a sheet, and smaller ones for what is left over, which can share sheets."""

    def spans(length: int, side: int) -> list[tuple[int, int]]:
        span, shared = int(side / scale), math.ceil(overlap / scale)
        return [(start, min(start + span, length)) for start in range(0, max(length - shared, 1), span - shared)]

    tiles = []
    for top, bottom in spans(size_wh[1], SHEET_WH[1]):
        # A thin strip as wide as a sheet could not share one with the narrow tiles of the right edge.
        width = SHEET_WH[0] // (2 if (bottom - top) * scale <= SHEET_WH[1] / 4 else 1)
        tiles += [tile_at((left, top, right, bottom), scale) for left, right in spans(size_wh[0], width)]
    return tiles


def tile_at(xyxy: tuple[int, int, int, int], scale: float) -> Tile:
    return Tile(xyxy, _scaled(xyxy[2] - xyxy[0], xyxy[3] - xyxy[1], scale))


def _spans(length: int, scale: float, tile_side: int) -> tuple[list[int], int]:
    """Where the tiles start along one side, and how long they are, in the picture's pixels."""
    scaled = round(length * scale)
    if scaled <= tile_side:
        return [0], length
    overlap = OVERLAP + 2 * math.ceil(scale)  # Starts and lengths are rounded to whole pixels of the picture.
    count = math.ceil((scaled - overlap) / (tile_side - overlap))
    span = min(length, int(_padded((scaled + (count - 1) * overlap) / count) / scale))
    return [round(index * (length - span) / (count - 1)) for index in range(count)], span


def _scaled(width: int, height: int, scale: float) -> tuple[int, int]:
    return max(1, round(width * scale)), max(1, round(height * scale))


def _padded(length: float) -> int:
    return math.ceil(length / TILE_MULTIPLE) * TILE_MULTIPLE


def cut(rgb: NDArray[np.uint8], tile: Tile, mirrored: bool = False) -> NDArray[np.uint8]:
    """The tile's pixels as an engine takes them: scaled, and padded at the right and the bottom."""
    return paint(Sheet(tile.padded_wh, [Patch(rgb, tile.xyxy, tile.size_wh, mirrored=mirrored)]))
