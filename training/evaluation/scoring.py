"""AP50, recall and F1 as pycocotools computes them: the few figures that training needs. `evaluation` has the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detector.people import People
from training.evaluation.figures import envelope
from training.evaluation.matching import is_ignored, match

MATCH_IOU = 0.5


@dataclass(frozen=True)
class Matches:
    """One picture. `score` and `hit` are for the boxes that count; `person_score` is 0 for a person who was missed."""

    score: NDArray[np.float32]
    hit: NDArray[np.bool_]
    person_score: NDArray[np.float32]


@dataclass(frozen=True)
class Scores:
    """`precision`, `recall` and `f1` are at `threshold`, where F1 peaks. `max_recall` counts every box."""

    ap50: float = 0.0
    precision: float = 0.0
    recall: float = 0.0
    f1: float = 0.0
    threshold: float = 1.0
    max_recall: float = 0.0
    people: int = 0
    pictures: int = 0


def match_picture(found: People, people: NDArray[np.float32], ignore: NDArray[np.float32]) -> Matches:
    """Surest first, each box takes the free person whom it overlaps most."""
    person = match(found.xyxy.astype(float), found.score, people.astype(float), MATCH_IOU)
    hit, person_score = person >= 0, np.zeros(len(people), np.float32)
    person_score[person[hit]] = found.score[hit]
    counts = hit | ~is_ignored(found.xyxy, ignore)
    return Matches(found.score[counts], hit[counts], person_score)


def summarise(pictures: Sequence[Matches]) -> Scores:
    people = sum(len(picture.person_score) for picture in pictures)
    if not any(picture.hit.any() for picture in pictures):
        return Scores(people=people, pictures=len(pictures))
    score = np.concatenate([picture.score for picture in pictures])
    order = np.argsort(-score, kind="stable")
    hits = np.concatenate([picture.hit for picture in pictures])[order].cumsum()
    boxes = np.arange(1, len(hits) + 1)
    recall, precision = hits / people, hits / boxes
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-9)
    best = f1.argmax()
    return Scores(
        ap50=float(envelope(hits, boxes, people).mean()),
        precision=float(precision[best]),
        recall=float(recall[best]),
        f1=float(f1[best]),
        threshold=float(score[order[best]]),
        max_recall=float(recall[-1]),
        people=people,
        pictures=len(pictures),
    )
