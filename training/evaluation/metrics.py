"""A model's figures over a set of pictures. AP is pycocotools', with ignore regions and no cap on the boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats
from training.evaluation.matching import AT_50, IGNORED, Matches, Rule

RECALL_STEPS = np.linspace(0, 1, 101)
# Those of the confidence sliders, so that the best one can be set, and then gives the figures shown.
THRESHOLDS = np.arange(1, 101) / 100
SCORE_SLACK = 1e-6  # As the sliders allow: in 32 bits, 0.29 is 0.28999999.

AT_25 = Rule(0.25)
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
RULES = {AT_25, *STRICTER, UNDER_32, *SIZES.values()}


@dataclass(frozen=True)
class Scores:
    """The few figures that a model's record keeps.

    `precision`, `recall` and `f1` are at `threshold`, where F1 peaks. `max_recall` counts every box.
    """

    ap50: float = 0.0
    precision: float = 0.0
    recall: float = 0.0
    f1: float = 0.0
    threshold: float = 1.0
    max_recall: float = 0.0
    people: int = 0
    pictures: int = 0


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


def passes(score: Floats, threshold: float) -> NDArray[np.bool_]:
    return score >= threshold - SCORE_SLACK


class Ranking:
    """The boxes that count under one rule, from one picture or more, highest score first."""

    def __init__(self, pictures: Sequence[Matches], rule: Rule = AT_50) -> None:
        assigned = [picture.by_rule[rule] for picture in pictures]
        person = np.concatenate([each.person for each in assigned])
        score = np.concatenate([picture.score for picture in pictures])
        order = np.argsort(-score, kind="stable")
        order = order[person[order] != IGNORED]
        self.people = np.array([each.people for each in assigned])
        self._score, self._hit = score[order], person[order] >= 0
        self._iou = np.concatenate([picture.iou for picture in pictures])[order]
        self._picture = np.repeat(np.arange(len(assigned)), [len(each.person) for each in assigned])[order]

    def precisions(self, copies: NDArray[np.integer] | None = None) -> Floats:
        """The best at each of RECALL_STEPS or beyond. `copies` is how often each picture counts. It needs people."""
        copies = np.ones_like(self.people) if copies is None else copies
        weight = copies[self._picture]
        # Precision peaks only at hits.
        hits, boxes = weight[self._hit].cumsum(), weight.cumsum()[self._hit]
        precision = np.maximum.accumulate((hits / np.maximum(boxes, 1))[::-1])[::-1]
        return np.append(precision, 0)[(hits / int(self.people @ copies)).searchsorted(RECALL_STEPS)]

    def ap(self) -> float | None:
        return float(self.precisions().mean()) if self.people.any() else None

    def at(self, threshold: float) -> OperatingPoint:
        boxes, people = int(passes(self._score, threshold).sum()), int(self.people.sum())
        overlaps = self._iou[:boxes][self._hit[:boxes]]
        hits = len(overlaps)
        if not hits:
            return OperatingPoint(threshold, 0.0, 0.0, 0.0, None)
        return OperatingPoint(
            threshold, hits / boxes, hits / people, 2 * hits / (boxes + people), float(overlaps.mean())
        )

    def points(self) -> list[OperatingPoint]:
        return [self.at(each) for each in THRESHOLDS.tolist()]

    def best(self) -> OperatingPoint | None:
        """Where F1 peaks: of equally good thresholds, the middle one. None without a hit."""
        points = self.points()
        peak = max(point.f1 for point in points)
        ties = [point for point in points if point.f1 == peak]
        return ties[len(ties) // 2] if peak else None


def scores_of(pictures: Sequence[Matches]) -> Scores:
    if not pictures:
        return Scores()
    ranking = Ranking(pictures)
    best, counts = ranking.best() or ranking.at(1.0), (int(ranking.people.sum()), len(pictures))
    return Scores(
        ranking.ap() or 0.0, best.precision, best.recall, best.f1, best.threshold, ranking.at(0).recall, *counts
    )


def figures_of(pictures: Sequence[Matches], threshold: float) -> Figures:
    """`pictures` must have people, and be matched under RULES. `threshold` is the one in use."""
    ranking = Ranking(pictures)
    by_size = {name: Ranking(pictures, rule) for name, rule in SIZES.items()}
    return Figures(
        ap50=float(ranking.precisions().mean()),
        ap50_95=float(np.mean([Ranking(pictures, rule).precisions() for rule in STRICTER])),
        ap25=float(Ranking(pictures, AT_25).precisions().mean()),
        ap50_under_32=Ranking(pictures, UNDER_32).ap(),
        ap50_by_size={name: band.ap() for name, band in by_size.items()},
        people_by_size={name: int(band.people.sum()) for name, band in by_size.items()},
        in_use=ranking.at(threshold),
        best=ranking.best() or ranking.at(threshold),
        curves=Curves(ranking.precisions().tolist(), ranking.points()),
    )
