"""Which unjudged boxes the crop grid shows next. It orders them; it never judges or hides one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from detector.boxes import Floats
from review_stats.ranker import pick
from storage.queries.boxes import browse, candidates, progress
from storage.queries.filters import SCORE_SLACK, Filter
from storage.store import Store
from workflows.review import outlook
from workflows.review.already_judged import stand_ins
from workflows.review.ranking import estimate

SortOrder = Literal["learned", "confidence", "doubt", "size", "time"]
PAGE_SIZE = 40
# The chance at which a box comes up from below the slider. Raising it saves false alarms and leaves more people unseen.
WORTH_A_LOOK = 0.15


@dataclass(frozen=True)
class Page:
    """`left` counts the unjudged boxes that the order picks from, this page's too; `fainter`, those below the slider.

    `learned` picks from the fainter ones as well. Each count is exact up to `browse.COUNT_CAP`.
    """

    box_ids: list[int]
    left: int
    fainter: int = 0


def next_page(
    store: Store, wanted: Filter, order: SortOrder, skip: Collection[int] = (), resume: Sequence[int] = ()
) -> Page:
    """`skip` holds the boxes that the browser has already. Those of `resume` that are unjudged are the page, if any."""
    waiting = outlook.waiting_in(wanted)
    with store.db.read() as db:
        skip = {*skip, *stand_ins(db, skip)}
        left, fainter = browse.count_boxes(db, waiting), progress.count_fainter(db, waiting)
        either_side = min(left + fainter, browse.COUNT_CAP)
        if resume and (still := {row.id for row in candidates.among(db, replace(waiting, min_score=None), resume)}):
            return Page([key for key in resume if key in still], either_side if order == "learned" else left, fainter)
        if order != "learned" and order != "doubt":
            return Page(browse.box_ids(db, waiting, order, PAGE_SIZE, skip=skip), left, fainter)
    if order == "doubt":
        estimates = estimate(store, waiting, skip, _doubt)
        ids = estimates.boxes["id"][np.argsort(-_doubt(estimates.chance), kind="stable")]
        return Page(ids[~np.isin(ids, list(skip))][:PAGE_SIZE].tolist(), left, fainter)

    estimates = estimate(store, replace(waiting, min_score=None), skip, np.positive)
    boxes, chance = estimates.boxes, estimates.chance
    inside = boxes["score"] >= (wanted.min_score or 0) - SCORE_SLACK
    # Before any verdict the slider holds, unless it would leave nothing to learn from.
    eligible = inside | ((chance >= WORTH_A_LOOK) & (estimates.learned or not left))
    # Many people can be spread thinly over boxes of which none is likely.
    if estimates.learned and not eligible.any() and outlook.of(store, wanted).go_on:
        eligible[:] = True
    rows = pick(boxes, chance, eligible, np.isin(boxes["id"], list(skip)), PAGE_SIZE)
    return Page(boxes["id"][rows].tolist(), either_side, fainter)


def _doubt(chance: Floats) -> Floats:
    return chance * (1 - chance)
