"""Are the count of work left, the estimate of people left and the sliders' start true, and does a click fit?

The photos are analysed with the default settings, and reviewed in the learned order until the page says that little
is left. The labels are the reviewer: the first box on a person (IoU 0.3) is confirmed, and any other rejected. No
network is trained meanwhile.

- `count_error`: the most by which the grid's count differed from the boxes really unjudged.
- `estimate_ratio`: the people said to be among them, over the truth: its lowest, median and highest.
- `left_at_stop`: the people still among them at the end, over those confirmed.
- `shown`: the share of all labelled people with a box inside the slider: at 0.25, and where five pages put it.
- `clicks`: after five pages, each person with no box inside the slider is clicked, about 12% of their size off centre.
  Each box is kept, as a reviewer would keep it. `ms` is the median and the 95th percentile of a click's answer.
"""

import json
import sys
import time
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.support.analysed import Photo, analysed
from benchmarks.support.labels_review import copy_of, submit
from detector.boxes import Floats, iou
from storage.queries.filters import Filter
from storage.store import Store
from training.evaluation.matching import SAME_PERSON_IOU
from workflows import confidence
from workflows.footage import pixels
from workflows.review import clicks, next_crops, outlook
from workflows.review.actions import Step

EARLY_PAGES = 5
OFF_CENTRE = 0.12
MOST_CLICKS = 400


def unboxed(photo: Photo, score: float) -> Floats:
    xyxy, scores, people, _ = photo.known
    return people[iou(people, xyxy[scores >= score - 1e-6]).max(axis=1, initial=0) < SAME_PERSON_IOU]


def click_on_the_missed(store: Store, collection: int, photos: list[Photo], score: float) -> dict[str, Any]:
    rng, new_ids, overlaps, times = np.random.default_rng(0), count(-1, -1), [], []
    share = MOST_CLICKS / max(sum(len(unboxed(photo, score)) for photo in photos), 1)
    for photo in photos:
        pixels.of_frame(store, photo.frame, again_soon=True)  # As showing the frame does.
        people = unboxed(photo, score)
        for person in people[rng.random(len(people)) < share]:
            xy = (person[:2] + person[2:]) / 2 + rng.normal(0, OFF_CENTRE, 2) * (person[2:] - person[:2])
            began = time.perf_counter()
            xyxy = clicks.fit(store, collection, photo.frame, tuple(xy.clip(0, photo.size_wh))).xyxy
            times.append(1000 * (time.perf_counter() - began))
            overlaps.append(iou(np.array(xyxy), person).item())
            submit(store, [Step(kind="add", frame=photo.frame, box=next(new_ids), xyxy=xyxy)])
    reached = {f"iou_{least}": round(float(np.mean(np.array(overlaps) >= least)), 2) for least in (0.3, 0.5, 0.75)}
    ms = np.percentile(times, [50, 95]).round().tolist()
    return {"count": len(overlaps), "mean_iou": round(float(np.mean(overlaps)), 2), **reached, "ms": ms}


def measure(store: Store, collection: int, photos: list[Photo]) -> dict[str, Any]:
    waiting: dict[int, tuple[int, tuple[int, int] | None]] = {}
    for photo in photos:
        for box, overlap in zip(photo.box_ids, iou(photo.known[0], photo.known[2]), strict=True):
            is_person = overlap.max(initial=0) >= SAME_PERSON_IOU
            waiting[box] = photo.frame, (photo.frame, int(overlap.argmax())) if is_person else None
    wanted, everyone = Filter(collection, min_score=confidence.DEFAULT_CONFIDENCE), sum(len(p.known[2]) for p in photos)
    found: set[tuple[int, int] | None] = {None}
    errors, ratios, early = [], [], {}
    page = next_crops.next_page(store, wanted, "learned")
    for number in count(1):
        preloaded = next_crops.next_page(store, wanted, "learned", skip=page.box_ids)
        errors.append(abs(preloaded.left - len(waiting)))
        steps = []
        for box in page.box_ids:
            frame, person = waiting.pop(box)
            steps.append(Step(kind="reject" if person in found else "confirm", frame=frame, box=box))
            found.add(person)
        submit(store, steps)
        ahead, truth = outlook.of(store, wanted), len({person for _, person in waiting.values()} - found)
        print(json.dumps({"page": number, "people_left": truth, **vars(ahead)}))
        if ahead.people is not None and truth:
            ratios.append(ahead.people / truth)
        if number == EARLY_PAGES:
            start = confidence.of_collection(store, collection)
            shown = {
                at: 1 - sum(len(unboxed(p, at)) for p in photos) / everyone for at in (wanted.min_score or 0, start)
            }
            with copy_of(store) as copy:
                early = {
                    "shown": {at: round(share, 2) for at, share in shown.items()},
                    "clicks": click_on_the_missed(*copy, photos, start),
                }
        page = preloaded if preloaded.box_ids else next_crops.next_page(store, wanted, "learned")
        if not ahead.go_on or not page.box_ids:
            break
    return {
        "pages": len(errors),
        "count_error": max(errors),
        "estimate_ratio": np.percentile(ratios, [0, 50, 100]).round(2).tolist() if ratios else None,
        "left_at_stop": round(truth / max(len(found) - 1, 1), 3),
        **early,
    }


if __name__ == "__main__":
    with analysed(__doc__) as (data, pictures), copy_of(data) as reviewed:
        print(json.dumps(measure(*reviewed, pictures)))
