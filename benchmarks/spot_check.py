"""How often does the spot check's 90% interval hold the number of people still missed?

The photos are analysed with the default settings. The labels review every box down to some confidence. Then 200
seeded spot checks are drawn and estimated by the product's own code, the reviewer finding everyone in each cell.
The truth is the people still unconfirmed when the check stops. `width` is the interval's median width, and `error`
the estimate's median error, both over the truth.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.support.analysed import Photo, analysed
from detector.boxes import Floats
from detector.detail import FLOOR
from review_stats import missed
from training.evaluation.matching import SAME_PERSON_IOU, Rule, match_picture

SIMULATIONS = 200
REVIEWED_DOWN_TO = (0.25, 0.1, FLOOR)
CELLS = (missed.MIN_CHECKED, 40, 100, 200)


def centres(xyxy: Floats) -> Floats:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def review(photo: Photo, confidence: float) -> tuple[Floats, Floats]:
    """The centres of the boxes not rejected, and of the people not confirmed."""
    (xyxy, score, people, _), rule = photo.known, Rule(SAME_PERSON_IOU)
    person, judged = match_picture(*photo.known, [rule]).by_rule[rule].person, score >= confidence
    unconfirmed = np.delete(people, person[judged & (person >= 0)], axis=0)
    return centres(xyxy[~judged | (person >= 0)]), centres(unconfirmed).clip(0, np.subtract(photo.size_wh, 1))


def simulate(photos: list[Photo], confidence: float) -> list[dict[str, Any]]:
    boxes, unconfirmed = zip(*(review(photo, confidence) for photo in photos), strict=True)
    frames = np.repeat(np.arange(len(photos)), [len(each) for each in boxes])
    sizes_wh, everyone = [photo.size_wh for photo in photos], sum(map(len, unconfirmed))
    outcomes: dict[int, list[tuple[bool, float, float]]] = {
        count: [] for count in CELLS if count <= missed.count_cells(sizes_wh)
    }
    for seed in range(SIMULATIONS):
        drawn = missed.draw_cells(sizes_wh, frames, np.vstack(boxes), np.random.default_rng(seed))[: max(CELLS)]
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
        setting = {"reviewed_down_to": confidence, "missed": everyone, "cells": count}
        rows.append(setting | {name: round(float(value), 3) for name, value in figures.items()})
    return rows


def measure(photos: list[Photo]) -> dict[str, Any]:
    rows = [row for confidence in REVIEWED_DOWN_TO for row in simulate(photos, confidence)]
    for row in rows:
        print(json.dumps(row))
    coverage = [row["coverage"] for row in rows]
    return {"simulations": SIMULATIONS, "lowest_coverage": min(coverage), "highest_coverage": max(coverage)}


if __name__ == "__main__":
    with analysed(__doc__) as (_, pictures):
        print(json.dumps(measure(pictures)))
