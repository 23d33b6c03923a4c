"""Mark each box of one picture as a hit, a false alarm, or neither, by the rules of pycocotools."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats, iou
from training.evaluation.matching import share_inside

FALSE_ALARM, IGNORED = -1, -2


class Rule(NamedTuple):
    """A hit needs `least_iou`. People count from `low` up to `high` px in size: the root of their box's area."""

    least_iou: float = 0.5
    low: float = 0
    high: float = math.inf


@dataclass(frozen=True)
class Marks:
    """`person` is each box's row among the people, or FALSE_ALARM, or IGNORED. `people` counts those to be found."""

    person: NDArray[np.int32]
    people: int


class Marker:
    """Works out one picture's overlaps once, for any number of rules."""

    def __init__(self, xyxy: Floats, score: Floats, people: Floats, ignore: Floats) -> None:
        xyxy, people = xyxy.astype(float), people.astype(float)
        self.overlap = iou(xyxy, people)
        self._in_region = share_inside(xyxy, ignore.astype(float)).max(axis=1, initial=0)
        self._box_size, self._person_size = _size(xyxy), _size(people)
        self._surest_first = np.argsort(-score, kind="stable")

    def mark(self, rule: Rule) -> Marks:
        """Surest first, each box takes the free person whom it overlaps most, and one of the rule's size if it can."""
        counts = (rule.low <= self._person_size) & (self._person_size < rule.high)
        fits = (rule.low <= self._box_size) & (self._box_size < rule.high)
        person = np.where(fits & (self._in_region < rule.least_iou), FALSE_ALARM, IGNORED).astype(np.int32)
        taken: set[int] = set()
        for box, near in self._candidates(rule.least_iou).items():
            if not (free := [(counts[one], self.overlap[box, one], one) for one in near if one not in taken]):
                continue
            counted, overlap, one = max(free)
            person[box] = one if counted else IGNORED
            if counted or overlap > self._in_region[box]:
                taken.add(one)
        return Marks(person, int(counts.sum()))

    def _candidates(self, least_iou: float) -> dict[int, list[int]]:
        places, people = np.nonzero((self.overlap >= least_iou)[self._surest_first])
        near: dict[int, list[int]] = {}
        for box, one in zip(self._surest_first[places].tolist(), people.tolist(), strict=True):
            near.setdefault(box, []).append(one)
        return near


def _size(xyxy: Floats) -> Floats:
    return np.sqrt(np.abs((xyxy[:, 2:] - xyxy[:, :2]).prod(axis=1)))
