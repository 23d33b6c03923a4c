"""Old against new, on pictures that neither has learnt from, by the pipeline that `detect` runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from detector import crops
from detector.photos import RefusedFile
from training.evaluation.scoring import Matches, Scores, summarise
from workflows.labelled.material import Item, spread

MIN_FRAMES = 3
MIN_PEOPLE = 20
MIN_GAIN = 0.01
# A gain must hold in this share of the draws of the held-out frames, so that it does not rest on one lucky frame.
SURE_SHARE = 0.9
DRAWS = 200
MOST_PICTURES = 12

Verdict = Literal["better", "not better", "unclear", "too little"]


@dataclass(frozen=True)
class HoldoutComparison:
    old: Scores
    new: Scores
    gained: int
    lost: int
    verdict: Verdict


class PairedMatches(NamedTuple):
    item: Item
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
    old, new = summarise([pair.old for pair in pairs]), summarise([pair.new for pair in pairs])
    changed: dict[bool, list[tuple[Item, int]]] = {True: [], False: []}
    for item, before, after in pairs:
        found = after.person_score >= new.threshold
        for person in np.flatnonzero(found != (before.person_score >= old.threshold)).tolist():
            changed[bool(found[person])].append((item, person))
    shown = [
        change
        for gained, people in changed.items()
        for item, person in spread(people, MOST_PICTURES)
        if (change := _change(item, person, gained))
    ]
    return HoldoutComparison(old, new, len(changed[True]), len(changed[False]), _verdict(pairs, old, new)), shown


def _verdict(pairs: Sequence[PairedMatches], old: Scores, new: Scores) -> Verdict:
    if new.pictures < MIN_FRAMES or new.people < MIN_PEOPLE:
        return "too little"
    if new.ap50 < old.ap50 + MIN_GAIN:
        return "not better"
    draws = np.random.default_rng(0).integers(len(pairs), size=(DRAWS, len(pairs)))
    wins = sum(
        summarise([pairs[at].new for at in draw]).ap50 > summarise([pairs[at].old for at in draw]).ap50
        for draw in draws
    )
    return "better" if wins >= SURE_SHARE * DRAWS else "unclear"


def _change(item: Item, person: int, gained: bool) -> Change | None:
    xyxy = item.example.people[person].tolist()
    left, top, right, bottom = window = crops.context_window(xyxy, item.example.size_wh)
    outline = (np.reshape(xyxy, (2, 2)) - (left, top)) / (right - left, bottom - top)
    try:
        return Change(item.frame_id, gained, crops.crop_jpeg(item.example.pixels(), window), outline.ravel().tolist())
    except RefusedFile:
        return None
