"""Find people with a tuned model: its own network for the people whom it learned, and its base network for the rest.

A network that is trained on one site's tiny people forgets all others, so both are run.

1. The base network takes one look at the whole picture. Where that shows someone larger than the tuned network knows,
   the picture is unlike its footage, and the base network searches as a stock model does.
2. The tuned network surveys the picture at half the scale that it was trained at. That is enough to find people, but
   not to fit their boxes, so the regions around its hints are run at the full scale.
3. Its boxes that are larger than the largest person whom it learned are dropped. Where people are larger than that,
   the base network's scores for them are raised, and the tuned network's boxes within them are discounted. So are
   its unsure boxes, if the base network sees few of them.
4. Someone whom both see gets one box (`fusion`).

With `Tuning.stock_search`, and at "finest", steps 1 and 2 take no shortcut. The base network searches as a stock model
does, and the tuned one tiles all of the picture, for "finest" or a small photo at 1.25 times its scale too.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from detector.boxes import area, intersection, iou
from detector.detail import (
    FLOOR,
    HINT_FLOOR,
    NATIVE,
    NEAR,
    OVERLAP,
    OVERLAP_1X,
    VIDEO_FLOOR,
    Detail,
    is_small,
    pyramid,
    whole_scale,
)
from detector.people import People
from detector.search import hints, motion
from detector.search.fusion import blend, fuse
from detector.search.merging import PIECE_DISCOUNT, SAME_PERSON_IOU, merge, place
from detector.search.observations import PlannedTile, Search, run_plans
from detector.search.regions import JOINED_TO_FIND, plan_areas, plan_regions
from detector.search.scene import Change, Scene
from detector.search.sheets import View, run_tiles
from detector.search.tiling import plan_sheets, plan_tiles, plan_whole
from models.engines.engine import Engine
from models.tuning import Tuning

SECOND_SCALE = 1.25  # Within the zoom of training.
SURVEY_SHARE = 0.5  # Of the scale that it was trained at.
LEAST_HINT = 0.01  # It is surer of its people than stock weights are, and scores more of the ground above theirs.
STOCK_SEES_PX = 24
FAINTLY, LIKELY, CLEARLY, SURELY = 0.1, 0.25, 0.5, 0.6
FOR_EACH_SHARED = 3  # On its own footage, stock weights see a third of its people or more.
FAR_LARGER = 1.5
WITHIN = 0.8  # Of a box's area.

Pictures = Sequence[NDArray[np.uint8]]
StockSearch = Callable[[Pictures], list[People]]


@dataclass(frozen=True)
class TunedNetwork:
    engine: Engine
    tuning: Tuning

    def find(
        self,
        base: Engine,
        stock_search: StockSearch,
        pictures: Pictures,
        detail: Detail,
        in_video: bool,
        scene: Scene | None = None,
    ) -> list[People]:
        """The people in pictures of one size. `stock_search` finds those whom `base` would as a stock model.

        With the `scene` of a video's earlier frames, the tuned network too is shown only what has changed.
        """
        if not pictures:
            return []
        size_wh = pictures[0].shape[1], pictures[0].shape[0]
        if self.tuning.stock_search or detail != "auto":
            looks, scales = stock_search(pictures), self._scales(size_wh, detail, in_video)
            search: StockSearch = partial(_each_in_passes, self.engine, scales)
        else:
            looks, scales, search = self._large_people(base, pictures), [self.tuning.scale(size_wh)], self._surveyed
            unlike = [index for index, people in enumerate(looks) if self._is_unlike(people)]
            for index, people in zip(unlike, stock_search([pictures[index] for index in unlike]), strict=True):
                looks[index] = people
        if scene and detail in ("auto", NATIVE) and self.engine.gives_hints and not self.tuning.frame_side:
            learned = scene.tuned.follow(pictures, partial(self._at_changes, search, scales[0]))
        else:
            learned = search(pictures)
        largest_px = self.tuning.largest_px * self.tuning.scale(size_wh) / scales[0]
        return [
            self._joined(ordinary, own[own.size <= largest_px], in_video)
            for ordinary, own in zip(looks, learned, strict=True)
        ]

    def _scales(self, size_wh: tuple[int, int], detail: Detail, in_video: bool) -> list[float]:
        if detail not in ("auto", "finest"):
            whole = whole_scale(size_wh, detail)
            return [max(1, whole) if detail == NATIVE else whole]
        scale, small = self.tuning.scale(size_wh), not in_video and is_small(size_wh)
        twice = (small or detail == "finest") and not self.tuning.frame_side
        return [scale, scale * SECOND_SCALE] if twice else [scale]

    def _at_changes(
        self, search_all: StockSearch, scale: float, pictures: Pictures, changes: Sequence[Change | None]
    ) -> list[People]:
        searches = {index: Search(rgb) for index, rgb in enumerate(pictures) if changes[index]}
        plans = [
            [PlannedTile(scale, tile) for tile in plan_areas(search.size_wh, scale, motion.everything(change), OVERLAP)]
            for search, change in zip(searches.values(), filter(None, changes), strict=True)
        ]
        run_plans(self.engine, list(searches.values()), plans, FLOOR)
        rest = [rgb for index, rgb in enumerate(pictures) if index not in searches]
        in_full = iter(search_all(rest) if rest else [])
        return [searches[index].people() if index in searches else next(in_full) for index in range(len(pictures))]

    def _large_people(self, base: Engine, pictures: Pictures) -> list[People]:
        """The whole picture at 640, and at finer scales only where that would hide someone too large for the tuned."""
        searches = [Search(rgb) for rgb in pictures]
        size_wh = searches[0].size_wh
        whole, needed = whole_scale(size_wh, "640"), min(1, STOCK_SEES_PX / self.tuning.largest_px)
        plan = [PlannedTile(whole, plan_whole(size_wh, whole), alone=True)]
        for scale in (needed * step for step in pyramid(whole / needed)):
            plan += [PlannedTile(scale, tile, alone=True) for tile in plan_tiles(size_wh, scale, base.tile_side)]
        run_plans(base, searches, [plan] * len(searches), FLOOR)
        return [search.people() for search in searches]

    def _surveyed(self, pictures: Pictures) -> list[People]:
        searches = [Search(rgb) for rgb in pictures]
        size_wh = searches[0].size_wh
        scale = self.tuning.scale(size_wh)
        survey = max(1, scale * SURVEY_SHARE)
        if self.tuning.frame_side or not self.engine.gives_hints or survey > scale * NEAR:
            return [run_passes(self.engine, rgb, [scale]) for rgb in pictures]
        plan = [PlannedTile(survey, tile) for tile in plan_sheets(size_wh, survey, OVERLAP_1X)]
        run_plans(self.engine, searches, [plan] * len(searches), HINT_FLOOR)
        run_plans(self.engine, searches, [self._regions(search, scale) for search in searches], FLOOR)
        return [search.people() for search in searches]

    def _regions(self, search: Search, scale: float) -> list[PlannedTile]:
        """The survey's own boxes are forgotten: each is a hint, and is seen better at `scale`."""
        faint = search.hints(*search.seen)
        larger = faint[(faint.size >= hints.SMALL_PX) & (faint.size <= self.tuning.largest_px) & (faint.score >= FLOOR)]
        xyxy = np.vstack([hints.small(faint, search.rgb, LEAST_HINT), larger.xyxy])
        tiles = plan_regions(search.size_wh, scale, xyxy, JOINED_TO_FIND)
        if sum(math.prod(tile.size_wh) for tile in tiles) > math.prod(search.size_wh) * scale**2:
            tiles = plan_tiles(search.size_wh, scale, self.engine.tile_side)
        if tiles:
            search.seen.clear()
        return [PlannedTile(scale, tile) for tile in tiles]

    def _joined(self, ordinary: People, learned: People, in_video: bool) -> People:
        learned = self._pieces_discounted(learned, ordinary)
        if self._is_unlike(ordinary) and not self.tuning.blend_scores:
            learned = _doubted(learned, ordinary)
        people = (blend if self.tuning.blend_scores else fuse)(self._near_ones_lifted(ordinary), learned)
        return people[people.score >= (VIDEO_FLOOR if in_video else FLOOR)]

    def _is_unlike(self, ordinary: People) -> bool:
        """Whether the picture seems to hold someone larger than any in the tuned network's footage."""
        return bool(((ordinary.score >= LIKELY) & (ordinary.size > self.tuning.largest_px)).any())

    def _near_ones_lifted(self, ordinary: People) -> People:
        """Among ordinary people the tuned network raises false alarms, and the people must rank above those.

        Their scores are raised. Lowering its own would hide everyone who is far away.
        """
        sizes = ordinary.size / self.tuning.largest_px
        clear = sizes[ordinary.score >= CLEARLY]
        if not len(clear) or (np.median(clear) <= 1 and clear.max() <= FAR_LARGER):
            return ordinary
        return replace(ordinary, score=np.where(sizes > 1, np.sqrt(ordinary.score), ordinary.score))

    def _pieces_discounted(self, learned: People, ordinary: People) -> People:
        """It takes the hands, faces and shoes of someone larger than it knows for people."""
        near = ordinary.xyxy[(ordinary.score >= CLEARLY) & (ordinary.size > self.tuning.largest_px)]
        is_piece = (intersection(learned.xyxy, near) > WITHIN * area(learned.xyxy)[:, None]).any(axis=1)
        return replace(learned, score=np.where(is_piece, learned.score * PIECE_DISCOUNT, learned.score))


def _doubted(learned: People, ordinary: People) -> People:
    """On strange footage it sees dozens of people, where the base network sees none of them.

    Scores add up to a number of people. Its unsure ones are scaled to one person, and a few for each whom both see.
    """
    seen = learned[learned.score >= FAINTLY]
    is_shared = (iou(seen.xyxy, ordinary.xyxy) > SAME_PERSON_IOU).any(axis=1)
    credible = 1 + FOR_EACH_SHARED * seen.score[is_shared].sum()
    share = credible / max(seen.score.sum(), credible)
    return replace(learned, score=np.where(learned.score >= SURELY, learned.score, learned.score * share))


def _each_in_passes(engine: Engine, scales: list[float], pictures: Pictures) -> list[People]:
    return [run_passes(engine, rgb, scales) for rgb in pictures]


def run_passes(engine: Engine, rgb: NDArray[np.uint8], scales: list[float]) -> People:
    """The people whom one network sees in passes over the whole picture at these scales."""
    size_wh = rgb.shape[1], rgb.shape[0]
    passes = {}
    for scale in scales:
        tiles = plan_tiles(size_wh, scale, engine.tile_side)
        found = run_tiles(engine, [View(rgb, tile, alone=True) for tile in tiles], FLOOR)
        passes[scale] = People.join([place(boxes, tiles[index], size_wh) for index, boxes in found])
    return merge(passes)
