"""Which box is on which person, which is a false alarm, and which is neither, by the rules of pycocotools."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats, area, intersection, iou

FALSE_ALARM, IGNORED = -1, -2
# For telling whom a box is on, not for scoring: at 10 px tall, a box that is two pixels off is already under 0.5.
SAME_PERSON_IOU = 0.3


class Rule(NamedTuple):
    """A hit needs `least_iou`. People count from `low` up to `high` px in size: the root of their box's area."""

    least_iou: float = 0.5
    low: float = 0
    high: float = math.inf


AT_50 = Rule()


class Assignment(NamedTuple):
    """`person` is each box's row among the people, or FALSE_ALARM, or IGNORED. `people` counts those to be found."""

    person: NDArray[np.int32]
    people: int


@dataclass(frozen=True)
class Matches:
    """One model on one picture. `iou` is that of each hit at 0.5, and 0 for the other boxes."""

    score: Floats
    iou: Floats
    by_rule: dict[Rule, Assignment]


def match_picture(xyxy: Floats, score: Floats, people: Floats, ignore: Floats, rules: Iterable[Rule] = ()) -> Matches:
    """Match a model's boxes to a picture's people, at IoU 0.5 and under any further `rules`.

    Highest score first, each box takes the free person whom it overlaps most, and one of the rule's size if it can.
    A box that takes nobody is a false alarm, unless it lies in an `ignore` region or is not of the rule's size.
    """
    xyxy, people = xyxy.astype(float), people.astype(float)
    overlap, in_region = iou(xyxy, people), share_inside(xyxy, ignore.astype(float)).max(axis=1, initial=0)
    box_size, person_size = (np.sqrt(np.abs(area(each))) for each in (xyxy, people))
    by_score = np.argsort(-score, kind="stable")

    def assign(rule: Rule) -> Assignment:
        counts = (rule.low <= person_size) & (person_size < rule.high)
        fits = (rule.low <= box_size) & (box_size < rule.high)
        person = np.where(fits & (in_region < rule.least_iou), FALSE_ALARM, IGNORED).astype(np.int32)
        taken: set[int] = set()
        for box, near in _candidates(overlap >= rule.least_iou, by_score).items():
            if not (free := [(counts[one], overlap[box, one], one) for one in near if one not in taken]):
                continue
            counted, most, one = max(free)
            person[box] = one if counted else IGNORED
            if counted or most > in_region[box]:
                taken.add(one)
        return Assignment(person, int(counts.sum()))

    by_rule = {rule: assign(rule) for rule in {AT_50, *rules}}
    person, hit_iou = by_rule[AT_50].person, np.zeros(len(score))
    hit_iou[person >= 0] = overlap[person >= 0, person[person >= 0]]
    return Matches(score.astype(float), hit_iou, by_rule)


def _candidates(is_near: NDArray[np.bool_], by_score: NDArray[np.intp]) -> dict[int, list[int]]:
    places, people = np.nonzero(is_near[by_score])
    near: dict[int, list[int]] = {}
    for box, one in zip(by_score[places].tolist(), people.tolist(), strict=True):
        near.setdefault(box, []).append(one)
    return near


def share_inside(xyxy: Floats, regions: Floats) -> Floats:
    """The share of each box's area that lies in each region, as (N, M)."""
    return intersection(xyxy, regions) / np.maximum(area(xyxy)[:, None], 1e-9)


def is_ignored(xyxy: Floats, regions: Floats) -> NDArray[np.bool_]:
    return share_inside(xyxy, regions).max(axis=1, initial=0) >= AT_50.least_iou
