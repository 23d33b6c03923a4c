"""The parts of a picture that are worth enlarging: a few rectangles around many hints."""

import numpy as np
from numpy.typing import NDArray

from detector.boxes import area, intersection
from detector.search.tiling import Tile, plan_sheets, tile_at
from models.engines.engine import SHEET_WH

# In the network's pixels.
MARGIN = 20  # The network needs to see the ground around a person.
LEAST_SIDE = 80
GRID = 16

# Two that touch are joined if the result has at most this many times their area.
JOINED_TO_SAVE = 0.9
JOINED_TO_SURVEY = 1.0
JOINED_TO_FIND = 1.4  # Fewer seams cut fewer people, who in a photo have no other frame to show in.

Rectangle = tuple[int, int, int, int]


def plan_regions(
    size_wh: tuple[int, int], scale: float, xyxy: NDArray[np.float32], joined: float = JOINED_TO_SAVE
) -> list[Tile]:
    """Tiles that each fit a sheet, and between them show every box whole, with room around it."""
    most_wh = np.array(SHEET_WH) // GRID
    centres, sides = (xyxy[:, :2] + xyxy[:, 2:]) / 2 * scale, (xyxy[:, 2:] - xyxy[:, :2]) * scale
    reach = np.clip(sides + 2 * MARGIN, LEAST_SIDE, (most_wh - 1) * GRID) / 2
    cells = np.hstack([centres - reach, centres + reach]) / GRID
    cells = np.unique(cells.round().clip(0, np.ceil(np.array(size_wh * 2) * scale / GRID)).astype(int), axis=0)
    rectangles = _join(
        [(left, top, right, bottom) for left, top, right, bottom in cells.tolist()], joined, *most_wh.tolist()
    )
    # Lengths are rounded down, so that none outgrows a sheet.
    tiles = []
    for rectangle in rectangles:
        left, top = (int(edge * GRID / scale + 0.5) for edge in rectangle[:2])
        right = _end(left, rectangle[2] - rectangle[0], scale, size_wh[0])
        bottom = _end(top, rectangle[3] - rectangle[1], scale, size_wh[1])
        if right > left and bottom > top:
            tiles.append(tile_at((left, top, right, bottom), scale))
    return tiles


def plan_areas(size_wh: tuple[int, int], scale: float, xyxy: NDArray[np.float32], overlap: int) -> list[Tile]:
    """As `plan_regions`, for boxes of any size. One that outgrows a sheet is cut into tiles that `overlap`."""
    is_large = ((xyxy[:, 2:] - xyxy[:, :2]) * scale + 2 * MARGIN > np.array(SHEET_WH) - GRID).any(axis=1)
    large = (xyxy[is_large] + np.array([-1, -1, 1, 1]) * MARGIN / scale).clip(0, size_wh * 2).round()
    is_inside = (intersection(xyxy, large) >= area(xyxy)[:, None]).any(axis=1)
    tiles = plan_regions(size_wh, scale, xyxy[~is_large & ~is_inside], JOINED_TO_SURVEY)
    for left, top, right, bottom in large.astype(int).tolist():
        for tile in plan_sheets((right - left, bottom - top), scale, overlap):
            x1, y1, x2, y2 = tile.xyxy
            tiles.append(Tile((left + x1, top + y1, left + x2, top + y2), tile.size_wh))
    return tiles


def _end(start: int, cells: int, scale: float, length: int) -> int:
    return min(start + int(cells * GRID / scale), length)


def _join(rectangles: list[Rectangle], joined: float, most_w: int, most_h: int) -> list[Rectangle]:
    """Replace two with the one around both, wherever `joined` allows. They come sorted by left edge."""
    done: list[Rectangle] = []
    near: list[Rectangle] = []
    for left, top, right, bottom in rectangles:
        if near and near[0][2] < left:
            done += [other for other in near if other[2] < left]
            near = [other for other in near if other[2] >= left]
        growing = True
        while growing:
            growing = False
            for other in near:
                if other[1] > bottom or other[3] < top:
                    continue
                both = min(left, other[0]), min(top, other[1]), max(right, other[2]), max(bottom, other[3])
                width, height = both[2] - both[0], both[3] - both[1]
                apart = (right - left) * (bottom - top) + (other[2] - other[0]) * (other[3] - other[1])
                if width <= most_w and height <= most_h and width * height <= joined * apart:
                    near.remove(other)
                    left, top, right, bottom = both
                    growing = True
                    break
        near.append((left, top, right, bottom))
    return done + near
