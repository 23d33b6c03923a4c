"""How often does the spot check's 90% interval hold the number of people still missed?

The photos are analysed with the default settings. The labels review every box down to some confidence, and last
draw all but 11 of the people left. At each stage, 200 seeded spot checks are aimed, drawn and estimated by the
product's own code, the reviewer finding everyone in each cell.
The truth is the people still unconfirmed when the check stops. `width` is the interval's median width, and `error`
the estimate's median error, both over the truth.
"""

import json
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.support.analysed import Photo, analysed
from benchmarks.support.labels_review import copy_of, submit
from detector.boxes import Floats
from detector.detail import FLOOR
from review_stats import missed
from storage.store import Store
from training.evaluation.matching import SAME_PERSON_IOU, Rule, match_picture
from workflows.review import spot_check
from workflows.review.actions import Step

SIMULATIONS = 200
OVERLOOKED = 11
REVIEWED_DOWN_TO = (0.25, 0.1, FLOOR)
CELLS = (missed.MIN_CHECKED, 40, 100, 200)


def centres(xyxy: Floats) -> Floats:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def review(store: Store, photos: list[Photo], judged_from: float, confidence: float) -> list[Floats]:
    """Judge the boxes from `confidence` up to `judged_from`. Returns each photo's people who are not confirmed."""
    unconfirmed, rule = [], Rule(SAME_PERSON_IOU)
    for photo in photos:
        _, score, people, _ = photo.known
        person, judged = match_picture(*photo.known, [rule]).by_rule[rule].person, score >= confidence
        rows = np.flatnonzero(judged & (score < judged_from))
        submit(
            store,
            [
                Step(kind="confirm" if person[row] >= 0 else "reject", frame=photo.frame, box=photo.box_ids[row])
                for row in rows
            ],
        )
        unconfirmed.append(np.delete(people, person[judged & (person >= 0)], axis=0))
    return unconfirmed


def draw_nearly_all(store: Store, photos: list[Photo], unconfirmed: list[Floats]) -> list[Floats]:
    """Returns those who are overlooked."""
    turns, overlooked = iter(np.random.default_rng(0).permutation(sum(map(len, unconfirmed))).tolist()), []
    for photo, people in zip(photos, unconfirmed, strict=True):
        numbered = [(next(turns), person) for person in people]
        drawn = [(-turn, person.tolist()) for turn, person in numbered if turn >= OVERLOOKED]
        submit(store, [Step(kind="add", frame=photo.frame, box=box, xyxy=xyxy) for box, xyxy in drawn])
        overlooked.append(np.array([person for turn, person in numbered if turn < OVERLOOKED]).reshape(-1, 4))
    return overlooked


def simulate(aim: spot_check.Aim, people: list[Floats], stage: float | str) -> list[dict[str, Any]]:
    sizes_wh, everyone = aim.sizes_wh, sum(map(len, people))
    unconfirmed = [
        centres(each).clip(0, np.subtract(size_wh, 1)) for each, size_wh in zip(people, sizes_wh, strict=True)
    ]
    outcomes: dict[int, list[tuple[bool, float, float]]] = {
        count: [] for count in CELLS if count <= missed.count_cells(sizes_wh)
    }
    for seed in range(SIMULATIONS):
        drawn = missed.draw_cells(*aim, np.random.default_rng(seed))[: max(CELLS)]
        found = [
            int(((unconfirmed[cell.frame] >= cell.xyxy[:2]) & (unconfirmed[cell.frame] < cell.xyxy[2:])).all(1).sum())
            for cell in drawn
        ]
        for count, results in outcomes.items():
            said = missed.estimate(found[:count], [cell.weight for cell in drawn[:count]], drawn[count - 1].reach)
            truth = everyone - sum(found[:count])
            width, error = (value / max(truth, 1) for value in (said.high - said.low, abs(said.estimate - truth)))
            results.append((said.low <= truth <= said.high, width, error))
    rows = []
    for count, results in outcomes.items():
        held, widths, errors = np.transpose(results)
        figures = {"coverage": held.mean(), "width": np.median(widths), "error": np.median(errors)}
        setting = {"reviewed_down_to": stage, "missed": everyone, "cells": count}
        rows.append(setting | {name: round(float(value), 3) for name, value in figures.items()})
    return rows


def measure(store: Store, collection: int, photos: list[Photo]) -> dict[str, Any]:
    rows, photos = [], sorted(photos, key=lambda photo: photo.frame)
    for judged_from, confidence in pairwise((np.inf, *REVIEWED_DOWN_TO)):
        unconfirmed = review(store, photos, judged_from, confidence)
        rows += simulate(spot_check.aim(store, collection)[1], unconfirmed, confidence)
    overlooked = draw_nearly_all(store, photos, unconfirmed)
    rows += simulate(spot_check.aim(store, collection)[1], overlooked, "nearly everyone drawn")
    for row in rows:
        print(json.dumps(row))
    coverage = [row["coverage"] for row in rows]
    return {"simulations": SIMULATIONS, "lowest_coverage": min(coverage), "highest_coverage": max(coverage)}


if __name__ == "__main__":
    with analysed(__doc__) as (data, pictures), copy_of(data) as reviewed:
        print(json.dumps(measure(*reviewed, pictures)))
