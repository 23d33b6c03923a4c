"""The confidence threshold with the best F1, from frames whose people are all known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from detector.boxes import Floats
from training.evaluation.matching import is_ignored, match

STEPS = 100
MIN_FRAMES = 3
MIN_PEOPLE = 20


class BoxesAndLabels(NamedTuple):
    """One frame: the model's boxes and scores, all its people, and the regions where nobody could tell."""

    xyxy: Floats
    score: Floats
    people: Floats
    ignore: Floats


@dataclass(frozen=True)
class Suggestion:
    threshold: float
    precision: float
    recall: float
    frames: int
    people: int


def suggest(frames: Sequence[BoxesAndLabels]) -> Suggestion | None:
    """Of equally good thresholds, the middle one is taken. None where there is too little to go on."""
    hits, false_alarms = np.zeros((2, STEPS + 1), np.int64)
    for frame in frames:
        # 0.29 * 100 is a hair under 29.
        step = (frame.score * STEPS + 1e-9).astype(int)
        hit = match(frame.xyxy, frame.score, frame.people) >= 0
        np.add.at(hits, step[hit], 1)
        np.add.at(false_alarms, step[~hit & ~is_ignored(frame.xyxy, frame.ignore)], 1)
    people = sum(len(frame.people) for frame in frames)
    if len(frames) < MIN_FRAMES or people < MIN_PEOPLE or not hits.any():
        return None
    kept_hits, kept = (np.cumsum(counts[::-1])[::-1] for counts in (hits, hits + false_alarms))
    f1 = 2 * kept_hits / (kept + people)
    ties = np.flatnonzero(f1 == f1.max())
    best = int(ties[len(ties) // 2])
    precision, recall = float(kept_hits[best] / kept[best]), float(kept_hits[best] / people)
    return Suggestion(best / STEPS, precision, recall, len(frames), people)
