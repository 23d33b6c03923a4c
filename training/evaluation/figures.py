"""A model's figures over a set of pictures. AP is pycocotools', with ignore regions and no cap on the boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats
from training.evaluation.marking import IGNORED, Marker, Marks, Rule

RECALL_STEPS = np.linspace(0, 1, 101)
# Those of the confidence sliders, so that the best one can be set, and then gives the figures shown.
THRESHOLDS = np.arange(1, 101) / 100

AT_50, AT_25 = Rule(0.5), Rule(0.25)
STRICTER = [Rule(least) for least in np.linspace(0.5, 0.95, 10).tolist()]
UNDER_32 = Rule(high=32)
# TinyPerson's bands.
SIZES = {
    "2-8": Rule(low=2, high=8),
    "8-12": Rule(low=8, high=12),
    "12-20": Rule(low=12, high=20),
    "20-32": Rule(low=20, high=32),
    "32+": Rule(low=32),
}
RULES = {AT_50, AT_25, *STRICTER, UNDER_32, *SIZES.values()}


@dataclass(frozen=True)
class Marked:
    """One model on one picture. `iou` is that of each hit at 0.5, and 0 for the other boxes."""

    score: Floats
    iou: Floats
    marks: dict[Rule, Marks]


@dataclass(frozen=True)
class OperatingPoint:
    """At IoU 0.5, of the boxes that score `threshold` or more. `mean_iou` is None without a hit."""

    threshold: float
    precision: float
    recall: float
    f1: float
    mean_iou: float | None


@dataclass(frozen=True)
class Curves:
    """`precision` is at each of RECALL_STEPS, and `points` are at each of THRESHOLDS."""

    precision: list[float]
    points: list[OperatingPoint]


@dataclass(frozen=True)
class Figures:
    """An AP by size is None where nobody has that size."""

    ap50: float
    ap50_95: float
    ap25: float
    ap50_under_32: float | None
    ap50_by_size: dict[str, float | None]
    people_by_size: dict[str, int]
    in_use: OperatingPoint
    best: OperatingPoint
    curves: Curves


def mark_picture(xyxy: Floats, score: Floats, people: Floats, ignore: Floats) -> Marked:
    marker = Marker(xyxy, score, people, ignore)
    marks = {rule: marker.mark(rule) for rule in RULES}
    person, overlap = marks[AT_50].person, np.zeros(len(score))
    overlap[person >= 0] = marker.overlap[person >= 0, person[person >= 0]]
    return Marked(score.astype(float), overlap, marks)


def envelope(hits: NDArray[np.number], boxes: NDArray[np.number], people: float) -> Floats:
    """The best precision at each of RECALL_STEPS or beyond, from running counts over the boxes, surest first."""
    precision = np.maximum.accumulate((hits / np.maximum(boxes, 1))[::-1])[::-1]
    return np.append(precision, 0)[(hits / people).searchsorted(RECALL_STEPS)]


class Ranking:
    """The boxes that count under one rule, from all the pictures, surest first."""

    def __init__(self, pictures: Sequence[Marked], rule: Rule) -> None:
        marks = [picture.marks[rule] for picture in pictures]
        person = np.concatenate([each.person for each in marks])
        score = np.concatenate([picture.score for picture in pictures])
        order = np.argsort(-score, kind="stable")
        order = order[person[order] != IGNORED]
        self.people = np.array([each.people for each in marks])
        self._score, self._hit = score[order], person[order] >= 0
        self._iou = np.concatenate([picture.iou for picture in pictures])[order]
        self._picture = np.repeat(np.arange(len(marks)), [len(each.person) for each in marks])[order]

    def precisions(self, copies: NDArray[np.integer] | None = None) -> Floats:
        """`copies` is how often each picture counts. There must be people."""
        copies = np.ones_like(self.people) if copies is None else copies
        weight = copies[self._picture]
        # Precision peaks only at hits.
        return envelope(weight[self._hit].cumsum(), weight.cumsum()[self._hit], int(self.people @ copies))

    def ap(self) -> float | None:
        return float(self.precisions().mean()) if self.people.any() else None

    def at(self, threshold: float) -> OperatingPoint:
        boxes, people = int((self._score >= threshold).sum()), int(self.people.sum())
        overlaps = self._iou[:boxes][self._hit[:boxes]]
        hits = len(overlaps)
        mean_iou = float(overlaps.mean()) if hits else None
        return OperatingPoint(threshold, hits / max(boxes, 1), hits / people, 2 * hits / (boxes + people), mean_iou)


def figures_of(pictures: Sequence[Marked], threshold: float) -> Figures:
    """`threshold` is the one in use. Of equally good ones, the best is the middle one. There must be people."""
    ranking = Ranking(pictures, AT_50)
    points = [ranking.at(each) for each in THRESHOLDS.tolist()]
    peak = max(point.f1 for point in points)
    ties = [point for point in points if point.f1 == peak]
    by_size = {name: Ranking(pictures, rule) for name, rule in SIZES.items()}
    return Figures(
        ap50=float(ranking.precisions().mean()),
        ap50_95=float(np.mean([Ranking(pictures, rule).precisions() for rule in STRICTER])),
        ap25=float(Ranking(pictures, AT_25).precisions().mean()),
        ap50_under_32=Ranking(pictures, UNDER_32).ap(),
        ap50_by_size={name: band.ap() for name, band in by_size.items()},
        people_by_size={name: int(band.people.sum()) for name, band in by_size.items()},
        in_use=ranking.at(threshold),
        best=ties[len(ties) // 2] if peak else ranking.at(threshold),
        curves=Curves(ranking.precisions().tolist(), points),
    )
