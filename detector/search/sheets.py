"""Show a network many small views at once, laid side by side on sheets of one size.

So an engine compiles for one shape, and every core has a sheet of its own.
"""

from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.search.tiling import Tile
from models.engines.engine import SHEET_WH, Engine, Patch, Sheet, SheetEngine, TileBoxes
from models.engines.painting import paint

ALIGNMENT = 8  # The finest stride of stock YOLO.


class View(NamedTuple):
    """A tile of a picture. In a mirror the network errs differently, so that is a second opinion."""

    rgb: NDArray[np.uint8]
    tile: Tile
    mirrored: bool = False
    alone: bool = False  # Never beside other views.


# Each view's index, and its left and top on the sheet.
Places = list[tuple[int, int, int]]
Room = tuple[int, int, int, int, int]  # Sheet, left, top, width and height.


def pack(sizes_wh: dict[int, tuple[int, int]]) -> list[Places]:
    """Tallest first, each into the smallest free rectangle that holds it."""
    sheets: list[Places] = []
    free: list[Room] = []  # Smallest first.
    aligned = {index: [-(-side // ALIGNMENT) * ALIGNMENT for side in size] for index, size in sizes_wh.items()}
    least_w, least_h = (min((size[axis] for size in aligned.values()), default=0) for axis in (0, 1))
    for index, (width, height) in sorted(aligned.items(), key=lambda item: (-item[1][1], -item[1][0])):
        for place in range(bisect_left(free, width * height, key=_area), len(free)):
            if free[place][3] >= width and free[place][4] >= height:
                room = free.pop(place)
                break
        else:
            room = (len(sheets), 0, 0, *SHEET_WH)
            sheets.append([])
        sheet, left, top, room_w, room_h = room
        sheets[sheet].append((index, left, top))
        # What is left is cut so that its larger part stays whole.
        tall = (room_w - width) * room_h > room_w * (room_h - height)
        beside = (sheet, left + width, top, room_w - width, room_h if tall else height)
        below = (sheet, left, top + height, width if tall else room_w, room_h - height)
        for room in (beside, below):
            if room[3] >= least_w and room[4] >= least_h:
                insort(free, room, key=_area)
    return sheets


def _area(room: Room) -> int:
    return room[3] * room[4]


def run_tiles(engine: Engine, views: Sequence[View], floor: float) -> Iterator[tuple[int, TileBoxes]]:
    """Each view's index, with the boxes whose centres are in it, in its own pixels. They come in any order."""
    for indexes, starts, boxes in run_by_sheet(engine, views, floor):
        for index, (start, stop) in zip(indexes, pairwise(starts.tolist()), strict=True):
            yield index, TileBoxes(*(column[start:stop] for column in boxes))


def run_by_sheet(
    engine: Engine, views: Sequence[View], floor: float
) -> Iterator[tuple[list[int], NDArray[np.intp], TileBoxes]]:
    """As `run_tiles`, with a sheet's views together: their indexes, the bounds of their rows, and the boxes."""
    shared = {
        index: view.tile.size_wh
        for index, view in enumerate(views)
        if not view.alone and view.tile.size_wh[0] <= SHEET_WH[0] and view.tile.size_wh[1] <= SHEET_WH[1]
    }
    # Those of one size are neighbours, and so can share a batch.
    alone = sorted(set(range(len(views))) - set(shared), key=lambda index: (views[index].tile.padded_wh, index))
    packed = [[(index, 0, 0)] for index in alone] + pack(shared)
    sheets = (_sheet(views, places, places[0][0] in shared) for places in packed)
    if isinstance(engine, SheetEngine):
        found = engine.run_sheets(sheets, floor)
    else:
        found = engine.run(map(paint, sheets), floor)
    for places, boxes in zip(packed, found, strict=True):
        table = [(left, top, *views[index].tile.size_wh, views[index].mirrored) for index, left, top in places]
        left, top, width, height, mirrored = np.array(table, np.float32).T[..., None]
        x, y = ((boxes.xyxy[:, :2] + boxes.xyxy[:, 2:]) / 2).T
        owner, rows = np.nonzero((x >= left) & (x < left + width) & (y >= top) & (y < top + height))
        xyxy = boxes.xyxy[rows] - np.hstack([left, top, left, top])[owner]
        if mirrored.any():
            xyxy[:, [2, 0]] = np.where(mirrored[owner], width[owner] - xyxy[:, [0, 2]], xyxy[:, [2, 0]])
        starts = owner.searchsorted(np.arange(len(places) + 1))
        yield [index for index, _, _ in places], starts, TileBoxes(xyxy, boxes.score[rows], boxes.features[rows])


def _sheet(views: Sequence[View], places: Places, is_shared: bool) -> Sheet:
    placed = [(views[index], (left, top)) for index, left, top in places]
    patches = [Patch(view.rgb, view.tile.xyxy, view.tile.size_wh, corner, view.mirrored) for view, corner in placed]
    return Sheet(SHEET_WH if is_shared else placed[0][0].tile.padded_wh, patches)
