"""How many people does a reviewer find, and how many false alarms does the learned order spare them?

The photos are analysed with the default settings, and reviewed through the product's queue with the slider at the
floor. As in the browser, each page is fetched while the one before it is still unjudged. The labels are the reviewer:
a box belongs to the person whom it overlaps most, if the IoU is 0.3 or more. The first box shown of a person is
confirmed, a box on nobody is rejected, and nobody is drawn.

`found` is the share of all labelled people who are confirmed once the crops seen number 1 and 2 times the people. A
worker learns meanwhile, and the replay waits for each round and its search: `learning_s` is that time in all, and
`learning_cpu_s` the processor time.
`found_without_learning` is with the collection's switch off. `tight` is the share of the people with a stock box whose
highest-scoring box reaches IoU 0.75, before and after learning.

The rest is without learning: each order is reviewed until 90% of the people who have a box are found.
Two kinds of box can be judged either way, so that review is replayed for each:

- A repeat, which is a later box on a person already found, is rejected or else confirmed.
- A box on nobody that lies at least half inside an ignore region is marked unsure or else rejected.

`false_alarm_ratio` has repeats rejected and ignore regions left out, as COCO's scoring does. `readings` has all four.
"""

import json
import math
import os
import sys
from itertools import islice, product
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np

from benchmarks.support.analysed import Photo, analysed
from benchmarks.support.replay import Replay, Reviewer, on_a_copy
from detector.boxes import Floats, iou
from storage.queries import sources
from storage.queries.boxes import proposals
from storage.store import Store
from training.evaluation.matching import SAME_PERSON_IOU
from workflows import library
from workflows.audit.running import xyxy_of
from workflows.learn import schedule
from workflows.review import next_crops
from workflows.worker.supervisor import supervised_worker

SHARE_TO_FIND = 0.9
BUDGETS = (1, 2)
TIGHT_IOU = 0.75


def false_alarms(store: Store, photos: list[Photo], order: next_crops.SortOrder, reviewer: Reviewer, goal: int) -> int:
    """Those seen before the box that brings the people found to `goal`."""
    count = 0
    with on_a_copy(store) as copy:
        replay = Replay(copy, photos, order, reviewer)
        for kind in replay.verdicts():
            count += kind == "reject"
            if len(replay.found) == goal:
                return count
    raise RuntimeError(f"The {order} order ran out after {len(replay.found)} of {goal} people.")


def compare(store: Store, photos: list[Photo], reviewer: Reviewer, goal: int) -> dict[str, Any]:
    learned, confidence = (false_alarms(store, photos, order, reviewer, goal) for order in ("learned", "confidence"))
    return {
        "false_alarm_ratio": round(learned / confidence, 3) if confidence else None,
        "false_alarms_learned": learned,
        "false_alarms_confidence": confidence,
    }


def shares_found(replay: Replay, people: int) -> dict[str, float]:
    counts = [len(replay.found) for _ in islice(replay.verdicts(), BUDGETS[-1] * people)]
    return {str(budget): round(counts[: budget * people][-1] / people, 3) for budget in BUDGETS}


def best_overlaps(store: Store, photos: list[Photo]) -> Floats:
    """For each labelled person, the IoU of their highest-scoring box in the photo's latest run, or 0."""
    best = []
    with store.db.read() as db:
        for photo in photos:
            found = proposals.of_run(db, photo.frame, sources.frame(db, photo.frame).run_id)
            overlaps = iou(photo.known.people, xyxy_of(sorted(found, key=lambda box: -box.score)))
            best += [next(iter(row[row >= SAME_PERSON_IOU]), 0) for row in overlaps]
    return np.array(best)


def with_learning(store: Store, photos: list[Photo]) -> dict[str, Any]:
    people = sum(len(photo.known.people) for photo in photos)
    with on_a_copy(store) as copy:
        schedule.switch(copy, min(library.collections(copy)), on=False)
        without = shares_found(Replay(copy, photos), people)
    before_s = sum(os.times()[2:4])
    with on_a_copy(store) as copy, supervised_worker(copy):
        replay = Replay(copy, photos, learns=True)
        found = shares_found(replay, people)
        overlaps = {"before": best_overlaps(store, photos), "after": best_overlaps(copy, photos)}
    boxed = overlaps["before"] > 0
    tight = {when: round(float(np.mean(each[boxed] >= TIGHT_IOU)), 3) for when, each in overlaps.items()}
    cpu_s = round(sum(os.times()[2:4]) - before_s)
    timing = {"learning_s": round(replay.learning_s), "learning_cpu_s": cpu_s, "rounds": replay.rounds}
    return {"found": found, **timing, "found_without_learning": without, "tight": tight, "labelled": people}


def measure(store: Store, photos: list[Photo]) -> dict[str, Any]:
    overlaps = [(photo.frame, row) for photo in photos for row in iou(photo.known.xyxy, photo.known.people)]
    people = len({(frame, row.argmax()) for frame, row in overlaps if row.max(initial=0) >= SAME_PERSON_IOU})
    if not people:
        sys.exit("No labelled person was proposed, so there is nothing to review.")
    goal = math.ceil(SHARE_TO_FIND * people)
    reviewers = [Reviewer._make(rules) for rules in product(("reject", "confirm"), ("unsure", "reject"))]
    figures = [compare(store, photos, reviewer, goal) for reviewer in reviewers]
    readings = [reviewer._asdict() | each for reviewer, each in zip(reviewers, figures, strict=True)]
    return figures[0] | {"proposals": len(overlaps), "people": people, "readings": readings}


if __name__ == "__main__":
    with analysed(__doc__) as (data, pictures):
        print(json.dumps(measure(data, pictures) | with_learning(data, pictures)))
