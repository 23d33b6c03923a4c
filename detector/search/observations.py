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
        # Nor does one that was shown only these rectangles, against anyone outside them.
        self.shown: dict[float, NDArray[np.float32]] = {}

    def hints(self, *scales: float) -> People:
        return People.join([People.empty(), *(seen.hints for scale in scales for seen in self.seen.get(scale, []))])

    def whole_people(self, scale: float) -> People:
        """One pass's boxes that no seam cuts, not yet merged."""
        none = next(seen.people[:0] for parts in self.seen.values() for seen in parts)
        return People.join([none, *(seen.people for seen in self.seen[scale])])

    def people(self) -> People:
        return merge({scale: self.whole_people(scale) for scale in self.seen}, self.sought_px, self.shown)


def run_plans(engine: Engine, searches: Sequence[Search], plans: Sequence[Sequence[PlannedTile]], floor: float) -> None:
    """Run each search's plan, and add what is seen to it."""
    wanted = [(search, one) for search, plan in zip(searches, plans, strict=True) for one in plan]
    views = [View(search.rgb, *one[1:]) for search, one in wanted]
    found = run_tiles(engine, views, floor if engine.gives_hints else FLOOR)
    seen = {index: _digest(boxes, views[index].tile, searches[0].size_wh) for index, boxes in found}
    for index, (search, one) in enumerate(wanted):
        search.seen[one.scale].append(seen[index])


def _digest(boxes: TileBoxes, tile: Tile, size_wh: tuple[int, int]) -> _Seen:
    hints = People(in_picture(boxes.xyxy, tile, size_wh), boxes.score, np.zeros((len(boxes.score), 0), np.float16))
    if not len(rows := np.flatnonzero(boxes.score >= FLOOR)):
        return _Seen(People.empty(boxes.features.shape[1]), hints)
    return _Seen(place(TileBoxes(*(column[rows] for column in boxes)), tile, size_wh), hints)
