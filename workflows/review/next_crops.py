"""Which unjudged boxes the crop grid shows next. It orders them; it never judges or hides one."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from detector.boxes import Floats
from review_stats.ranker import pick
from storage.queries.boxes import browse
from storage.queries.filters import SCORE_SLACK, Filter
from storage.store import Store
from workflows.review.already_judged import stand_ins
from workflows.review.ranking import estimate

SortOrder = Literal["learned", "confidence", "doubt", "size", "time"]
PAGE_SIZE = 40
# The chance at which a box comes up from below the slider. Raising it saves false alarms and leaves more people unseen.
WORTH_A_LOOK = 0.15


@dataclass(frozen=True)
class Page:
    """`left` counts the unjudged boxes that the order has in sight, this page's too, up to `browse.COUNT_CAP`.

    Those are the boxes inside the sliders and, for `learned`, the likely ones below. So it can grow with a verdict.
    """

    box_ids: list[int]
    left: int


def next_page(store: Store, wanted: Filter, order: SortOrder, skip: Collection[int] = ()) -> Page:
    """`skip` holds the boxes that the browser has already."""
    # A complete frame has no people left to find.
    waiting = replace(wanted, verdict="waiting", frame_states=("untouched", "partial"), leads=True)
    with store.db.read() as db:
        skip = {*skip, *stand_ins(db, skip)}
        left = browse.count_boxes(db, waiting)
        if order != "learned" and order != "doubt":
            return Page(browse.box_ids(db, waiting, order, PAGE_SIZE, skip=skip), left)
    if order == "doubt":
        estimates = estimate(store, waiting, skip, _doubt)
        ids = estimates.boxes["id"][np.argsort(-_doubt(estimates.chance), kind="stable")]
        return Page(ids[~np.isin(ids, list(skip))][:PAGE_SIZE].tolist(), left)

    estimates = estimate(store, replace(waiting, min_score=None), skip, np.positive)
    boxes, chance = estimates.boxes, estimates.chance
    inside = boxes["score"] >= (wanted.min_score or 0) - SCORE_SLACK
    # Before any verdict the slider holds, unless it would leave nothing to learn from.
    lifted = ~inside & (chance >= WORTH_A_LOOK) & (estimates.learned or not left)
    rows = pick(boxes, chance, inside | lifted, np.isin(boxes["id"], list(skip)), PAGE_SIZE)
    return Page(boxes["id"][rows].tolist(), min(left + int(lifted.sum()), browse.COUNT_CAP))


def _doubt(chance: Floats) -> Floats:
    return chance * (1 - chance)
