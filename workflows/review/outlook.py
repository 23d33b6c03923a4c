"""What a collection's verdicts say about its unjudged boxes: how many people are among them, and at which scores."""

import threading
from dataclasses import dataclass, replace

import numpy as np
from cachetools import LRUCache, cached

from detector.boxes import Floats
from review_stats import remaining
from review_stats.ranker_features import RankerBoxes
from storage.queries.boxes import candidates, progress
from storage.queries.filters import SCORE_SLACK, Filter
from storage.store import Store
from workflows.names import counted
from workflows.review import counts, ranking

# Little is left once the people expected are under this share of those confirmed.
LITTLE = 0.05
LAST_PAGES = 80
# From this many verdicts on, they set the sliders. The estimate is told from LAST_PAGES on, as it swings before that.
ENOUGH_FOR_SLIDERS = 20
# Coarse, so that a slider seldom moves. The first is the default: verdicts never hide more than that does.
SLIDER_STEPS = (0.25, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01)
NEWEST = 2000
# A large collection is judged by its highest-scoring boxes, and an even sample of the others.
HIGHEST_SCORING = 750
SAMPLE = 3000


@dataclass(frozen=True)
class Outlook:
    """`people` are likely among the `unjudged` boxes. It and the sliders' `start` are None while verdicts are too few.

    `found` people were confirmed in the `last` boxes judged.
    """

    unjudged: int
    go_on: bool
    people: int | None = None
    found: int = 0
    last: int = 0
    start: float | None = None

    @property
    def left(self) -> str:
        """The estimate, as a sentence."""
        finds = counted(self.unjudged, "unjudged find")
        if not self.unjudged:
            return "Every find is judged."
        if self.people is None:
            return f"Too few verdicts yet to say how many people are among the {finds}."
        if not self.people:
            return f"Probably nobody is among the {finds}."
        return f"About {counted(self.people, 'person', 'people')} likely among the {finds}."


def waiting_in(wanted: Filter) -> Filter:
    """A complete frame has no people left to find."""
    return replace(wanted, verdict="waiting", frame_states=("untouched", "partial"), leads=True)


def of(store: Store, wanted: Filter) -> Outlook:
    """For the boxes that match, whatever their score."""
    wanted = replace(wanted, min_score=None, leads=True)
    with store.db.read() as db:
        version = store.folder, store.id, *progress.version(db)
    judged = counts.of_boxes(store, replace(wanted, verdict="judged"))
    unjudged = counts.of_boxes(store, waiting_in(wanted))
    return _worked_out(store, wanted, judged, unjudged, version) if judged else Outlook(unjudged, bool(unjudged))


@cached(LRUCache(16), key=lambda store, *rest: rest, condition=threading.Condition())
def _worked_out(store: Store, wanted: Filter, judged: int, unjudged: int, version: object) -> Outlook:
    confirmed = counts.of_boxes(store, replace(wanted, verdict="confirmed"))
    with store.db.read() as db:
        models = candidates.models_of_runs(db)
        newest = progress.newest(db, replace(wanted, verdict="judged"), NEWEST)
    latest = [(models[box.run_id], box.state == "confirmed") for box in newest if box.run_id in models]
    finds = np.array([found for _, found in latest], bool)
    boxes, chance, stands_for = _sample(store, waiting_in(wanted), unjudged)
    # An imported label is not part of the falling yield.
    expected, by_model = chance * stands_for, boxes["model"] > 0
    if by_chances := expected[by_model].sum():
        seen = len(finds) if judged < NEWEST else judged
        expected[by_model] *= remaining.people_left(finds, seen, stands_for[by_model].sum(), by_chances) / by_chances

    start = None
    if len(finds) >= ENOUGH_FOR_SLIDERS and confirmed:
        # The scores of a model whose boxes no longer wait are on another scale.
        in_use = set(boxes["model"][by_model].tolist()) or {latest[0][0]}
        runs = [run for run, model in models.items() if model in in_use]
        start = _start(store, wanted, runs, *(each[by_model] for each in (boxes["score"], stands_for, expected)))
    people, is_one_likely = expected.sum(), bool((chance >= 0.5).any())
    is_told = len(finds) >= min(LAST_PAGES, unjudged)
    return Outlook(
        unjudged,
        go_on=is_one_likely or bool(people >= max(LITTLE * confirmed, 1)) or not is_told,
        people=int(float(f"{max(round(people), is_one_likely):.2g}")) if is_told else None,
        found=int(finds[:LAST_PAGES].sum()),
        last=len(finds[:LAST_PAGES]),
        start=start,
    )


def _sample(store: Store, waiting: Filter, count: int) -> tuple[RankerBoxes, Floats, Floats]:
    """Waiting boxes, their learned chances, and how many boxes each stands for."""
    # A power of two, so that the sample seldom changes.
    step = 2 ** (count // SAMPLE).bit_length()
    with store.db.read() as db:
        highest = [row.id for row in candidates.highest_scoring(db, waiting, HIGHEST_SCORING)]
        box_ids = {*highest, *progress.every_nth(db, waiting, step)}
    estimates = ranking.estimate_these(store, waiting, box_ids)
    return estimates.boxes, estimates.chance, np.where(np.isin(estimates.boxes["id"], highest), 1.0, step)


def _start(store: Store, wanted: Filter, runs: list[int], score: Floats, boxes: Floats, people: Floats) -> float:
    """From the judged boxes, and the boxes and people that each waiting score stands for, on these runs' scale."""
    steps = (score[:, None] + SCORE_SLACK < SLIDER_STEPS[:-1]).sum(axis=1)
    by_step = np.array([np.bincount(steps, each, len(SLIDER_STEPS)) for each in (boxes, people)], float)
    with store.db.read() as db:
        for step, *judged in progress.judged_by_score(db, wanted, SLIDER_STEPS, runs):
            by_step[:, step] += judged
    return SLIDER_STEPS[remaining.best_step(*by_step)]
