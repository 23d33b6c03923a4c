"""How many false alarms does the learned order spare a reviewer?

The photos are analysed with the default settings. Then each order is reviewed through the product's queue, with the
slider at the floor, until 90% of the proposed people are found. As in the browser, each page is fetched while the one
before it is still unjudged. The labels are the reviewer: a box belongs to the person whom it overlaps most, if the
IoU is 0.3 or more, and anyone with a box is "proposed".

The first box shown of a person is confirmed, and a box on nobody is rejected. Every rejected box is a false alarm.
Two kinds of box can be judged either way, so the review is replayed for each:

- A repeat, which is a later box on a person already found, is rejected or else confirmed.
- A box on nobody that lies at least half inside an ignore region is marked unsure or else rejected.

`false_alarm_ratio` has repeats rejected and ignore regions left out, as COCO's scoring does. `readings` has all four.
"""

import json
import math
import shutil
import sys
import tempfile
import uuid
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.support.analysed import Photo, analysed
from detector.boxes import iou
from detector.detail import FLOOR
from storage.queries.filters import Filter
from storage.store import Store
from training.evaluation.matching import SAME_PERSON_IOU, is_ignored
from workflows import library
from workflows.review import actions, next_crops

SHARE_TO_FIND = 0.9


class Truth(NamedTuple):
    frame: int
    person: tuple[int, int] | None
    ignored: bool


class Reviewer(NamedTuple):
    repeats: Literal["reject", "confirm"]
    ignored: Literal["unsure", "reject"]


def label(photos: list[Photo]) -> dict[int, Truth]:
    truths = {}
    for photo in photos:
        xyxy, _, people, regions = photo.known
        for box, overlap, ignored in zip(photo.box_ids, iou(xyxy, people), is_ignored(xyxy, regions), strict=True):
            person = (photo.frame, int(overlap.argmax())) if overlap.max(initial=0) >= SAME_PERSON_IOU else None
            truths[box] = Truth(photo.frame, person, bool(ignored))
    return truths


def review(store: Store, truths: dict[int, Truth], order: next_crops.SortOrder, reviewer: Reviewer, goal: int) -> int:
    """The false alarms seen before the box that brings the people found to `goal`."""
    (collection,) = library.collections(store)
    wanted = Filter(collection, min_score=FLOOR)
    found: set[tuple[int, int]] = set()
    false_alarms = 0
    page = next_crops.next_page(store, wanted, order).box_ids
    while page:
        preloaded = next_crops.next_page(store, wanted, order, skip=page).box_ids
        steps = []
        for box in page:
            frame, person, ignored = truths[box]
            if person:
                steps.append(
                    actions.Step(kind=reviewer.repeats if person in found else "confirm", frame=frame, box=box)
                )
                found.add(person)
            else:
                steps.append(actions.Step(kind=reviewer.ignored if ignored else "reject", frame=frame, box=box))
            false_alarms += steps[-1].kind == "reject"
            if len(found) == goal:
                return false_alarms
        if refused := actions.submit(store, [actions.Action(id=uuid.uuid4().hex, reviewer="labels", steps=steps)]):
            raise RuntimeError(f"A page was refused: {refused}")
        page = preloaded
    raise RuntimeError(f"The {order} order ran out after {len(found)} of {goal} people.")


def compare(store: Store, truths: dict[int, Truth], reviewer: Reviewer, goal: int) -> dict[str, Any]:
    def on_a_copy(order: next_crops.SortOrder) -> int:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            shutil.copytree(store.folder, scratch, dirs_exist_ok=True)
            return review(Store(Path(scratch)), truths, order, reviewer, goal)

    learned, confidence = on_a_copy("learned"), on_a_copy("confidence")
    return {
        "false_alarm_ratio": round(learned / confidence, 3) if confidence else None,
        "false_alarms_learned": learned,
        "false_alarms_confidence": confidence,
    }


def measure(store: Store, photos: list[Photo]) -> dict[str, Any]:
    truths = label(photos)
    if not (people := len({truth.person for truth in truths.values() if truth.person})):
        sys.exit("No labelled person was proposed, so there is nothing to review.")
    goal = math.ceil(SHARE_TO_FIND * people)
    reviewers = [Reviewer._make(rules) for rules in product(("reject", "confirm"), ("unsure", "reject"))]
    figures = [compare(store, truths, reviewer, goal) for reviewer in reviewers]
    readings = [reviewer._asdict() | each for reviewer, each in zip(reviewers, figures, strict=True)]
    return figures[0] | {"proposals": len(truths), "people": people, "readings": readings}


if __name__ == "__main__":
    with analysed(__doc__) as (data, pictures):
        print(json.dumps(measure(data, pictures)))
