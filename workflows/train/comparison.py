"""Old against new, on pictures that neither has learnt from, by the pipeline that `detect` runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector import crops
from detector.photos import RefusedFile
from training.evaluation.bootstrap import Bootstrap, Conclusion, Interval, conclusion
from training.evaluation.matching import AT_50, Matches
from training.evaluation.metrics import Scores, passes, scores_of
from workflows.labelled.pictures import LabelledPicture, spread

MOST_COMPARED = 100
MOST_PICTURES = 12


@dataclass(frozen=True)
class HoldoutComparison:
    old: Scores
    new: Scores
    gained: int
    lost: int
    verdict: Conclusion
    interval: Interval | None = None  # Of the gain in AP50.


class PairedMatches(NamedTuple):
    picture: LabelledPicture
    old: Matches
    new: Matches


class Change(NamedTuple):
    """A person whom only one model finds. `outline` is their box, as shares of the picture's sides."""

    frame_id: int | None
    gained: bool
    jpeg: bytes
    outline: list[float]


def compare(pairs: Sequence[PairedMatches]) -> tuple[HoldoutComparison, list[Change]]:
    """Each model finds a person if it does so at the confidence that gives it its best F1."""
    matches = {"old": [pair.old for pair in pairs], "new": [pair.new for pair in pairs]}
    old, new = scores_of(matches["old"]), scores_of(matches["new"])
    interval = Bootstrap([pair.picture.example for pair in pairs], matches).interval("new", "old")
    changed: dict[bool, list[tuple[LabelledPicture, int]]] = {True: [], False: []}
    for picture, before, after in pairs:
        found = _is_found(after, new.threshold)
        for person in np.flatnonzero(found != _is_found(before, old.threshold)).tolist():
            changed[bool(found[person])].append((picture, person))
    shown = [
        change
        for gained, people in changed.items()
        for picture, person in spread(people, MOST_PICTURES)
        if (change := _change(picture, person, gained))
    ]
    verdict = conclusion(new.ap50 - old.ap50, interval)
    return HoldoutComparison(old, new, len(changed[True]), len(changed[False]), verdict, interval), shown


def _is_found(matches: Matches, threshold: float) -> NDArray[np.bool_]:
    """For each person."""
    person, people = matches.by_rule[AT_50]
    return np.isin(np.arange(people), person[passes(matches.score, threshold)])


def _change(picture: LabelledPicture, person: int, gained: bool) -> Change | None:
    xyxy = picture.example.people[person].tolist()
    left, top, right, bottom = window = crops.context_window(xyxy, picture.example.size_wh)
    outline = (np.reshape(xyxy, (2, 2)) - (left, top)) / (right - left, bottom - top)
    try:
        return Change(
            picture.frame_id, gained, crops.crop_jpeg(picture.example.pixels(), window), outline.ravel().tolist()
        )
    except RefusedFile:
        return None
