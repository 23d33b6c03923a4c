"""What has been seen of a picture. The views of several pictures of one size go to the engine together."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.detail import FLOOR
from detector.people import People
from detector.search.merging import in_picture, merge
from detector.search.sheets import View, run_by_sheet
from detector.search.tiling import Tile
from models.engines.engine import Engine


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
    seen = _observe(engine, views, floor if engine.gives_hints else FLOOR, searches[0].size_wh) if views else {}
    for index, (search, one) in enumerate(wanted):
        search.seen[one.scale].append(seen[index])


def _observe(engine: Engine, views: Sequence[View], floor: float, size_wh: tuple[int, int]) -> dict[int, _Seen]:
    """By the view's index. A sheet's boxes are placed together, since a frame may have hundreds of small views."""
    seen = {}
    for indexes, starts, boxes in run_by_sheet(engine, views, floor):
        shown = np.array([views[index].tile.xyxy + views[index].tile.size_wh for index in indexes])
        xyxy, is_whole = in_picture(boxes.xyxy, shown.repeat(np.diff(starts), axis=0), size_wh)
        rows = np.flatnonzero(is_whole & (boxes.score >= FLOOR))
        people = People(xyxy[rows], boxes.score[rows], boxes.features[rows].astype(np.float16))
        hints = People(xyxy, boxes.score, np.zeros((len(xyxy), 0), np.float16))
        bounds = pairwise(rows.searchsorted(starts).tolist()), pairwise(starts.tolist())
        for index, of_people, of_hints in zip(indexes, *bounds, strict=True):
            seen[index] = _Seen(people[slice(*of_people)], hints[slice(*of_hints)])
    return seen
