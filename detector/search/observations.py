"""What has been seen of a picture. The views of several pictures of one size go to the engine together."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.detail import FLOOR
from detector.people import People
from detector.search.merging import in_picture, merge, place
from detector.search.sheets import View, run_tiles
from detector.search.stillness import Stillness
from detector.search.tiling import Tile
from models.engines.engine import Engine, TileBoxes


class PlannedTile(NamedTuple):
    """A tile to run, for the pass at `scale`."""

    scale: float
    tile: Tile
    mirrored: bool = False
    alone: bool = False


class _Seen(NamedTuple):
    """`hints` has no features, and holds faint boxes and those on a seam too."""

    people: People
    hints: People


class Search:
    """What has been seen of one picture, by the scale of the pass."""

    def __init__(self, rgb: NDArray[np.uint8]) -> None:
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
            raise ValueError(f"A picture must be uint8 and HxWx3, not {rgb.dtype} and {rgb.shape}.")
        self.rgb, self.size_wh = rgb, (rgb.shape[1], rgb.shape[0])
        self.seen: defaultdict[float, list[_Seen]] = defaultdict(list)
        # A pass that did not cover the picture says nothing against people larger than it was looking for.
        self.sought_px: dict[float, float] = {}

    def hints(self, *scales: float) -> People:
        return People.join([People.empty(), *(seen.hints for scale in scales for seen in self.seen.get(scale, []))])

    def people(self) -> People:
        passes = {scale: People.join([seen.people for seen in parts]) for scale, parts in self.seen.items()}
        return merge(passes, self.sought_px)


def run_plans(
    engine: Engine,
    searches: Sequence[Search],
    plans: Sequence[Sequence[PlannedTile]],
    floor: float,
    stillness: Stillness | None = None,
) -> None:
    """With `stillness`, a tile that has not changed since an earlier picture keeps that picture's boxes."""
    views: list[View] = []
    last: dict[PlannedTile, tuple[int, int]] = {}  # The picture in which each was last seen, and its view.
    wanted = []
    for number, (search, plan) in enumerate(zip(searches, plans, strict=True)):
        for one in plan:
            if not (stillness and one in last and stillness.is_unchanged(last[one][0], number, one.tile)):
                last[one] = number, len(views)
                views.append(View(search.rgb, *one[1:]))
            wanted.append((search, one.scale, last[one][1]))
    found = run_tiles(engine, views, floor if engine.gives_hints else FLOOR)
    seen = {index: _digest(boxes, views[index].tile, searches[0].size_wh) for index, boxes in found}
    for search, scale, index in wanted:
        search.seen[scale].append(seen[index])


def _digest(boxes: TileBoxes, tile: Tile, size_wh: tuple[int, int]) -> _Seen:
    hints = People(in_picture(boxes.xyxy, tile, size_wh), boxes.score, np.zeros((len(boxes.score), 0), np.float16))
    if not len(rows := np.flatnonzero(boxes.score >= FLOOR)):
        return _Seen(People.empty(boxes.features.shape[1]), hints)
    return _Seen(place(TileBoxes(*(column[rows] for column in boxes)), tile, size_wh), hints)
