"""Where to look in a fixed camera's frame, given what has changed in it."""

import numpy as np
from numpy.typing import NDArray

from detector.boxes import area, intersection
from detector.people import People
from detector.search import hints
from detector.search.merging import LARGEST_TRUSTED
from detector.search.observations import Search
from detector.search.scene import Change

# Someone who is this clear, and this large in the network's pixels, gains nothing from a finer pass.
CLEAR_SCORE = 0.5
CLEAR_PX = 48
LIKELY_SCORE = 0.05
WITHIN = 0.8  # Of a box's area.
AROUND_CLEAR = 0.08  # Of their size: hair, hands and blur.
AROUND_CHANGE_PX = 4  # Not all of a person differs from the ground.
SPECK_PX = 32
_OUTWARDS = np.array([-1, -1, 1, 1], np.float32)


def to_survey(search: Search, change: Change, scale: float) -> NDArray[np.float32]:
    """For a pass of the pyramid: the changes and the people at them, less those whom a coarser pass saw clearly."""
    seen, clear = _seen(search, change)
    people = People.join([seen[seen.score >= LIKELY_SCORE], _bare(change.disturbed)])
    people = people[(people.size * scale < LARGEST_TRUSTED) & ~_within(people.xyxy, clear)]
    return np.vstack([change.blobs(clear) + _OUTWARDS * AROUND_CHANGE_PX, people.xyxy])


def everything(change: Change) -> NDArray[np.float32]:
    """For a network that takes one pass: the changes, and the people whom they disturb."""
    return np.vstack([change.blobs(change.disturbed.xyxy[:0]) + _OUTWARDS * AROUND_CHANGE_PX, change.disturbed.xyxy])


def to_enlarge(search: Search, change: Change) -> NDArray[np.float32]:
    """The hints at the changes. A speck that moves is one too, and so is a small person who was there before."""
    seen, clear = _seen(search, change)
    blobs = change.blobs(clear)
    specks = blobs[(blobs[:, 2:] - blobs[:, :2]).max(axis=1) <= SPECK_PX]
    likely = hints.likely(seen[~_within(seen.xyxy, clear)], hints.LEAST_SCORE, hints.ALWAYS)
    before = change.disturbed.xyxy[(change.disturbed.size < hints.SMALL_PX) & ~_within(change.disturbed.xyxy, clear)]
    return np.vstack([likely, specks, before])


def to_recheck(search: Search, change: Change) -> People:
    """The people at the changes, less the faint second boxes that every clear walker has."""
    people = search.people()
    people = people[change.touches(people.xyxy)]
    covered = intersection(people.xyxy, people.xyxy[people.score >= CLEAR_SCORE]).sum(axis=1)
    return people[covered < area(people.xyxy) / 2]


def surroundings(change: Change) -> NDArray[np.float32]:
    """Each change with as much again on every side, in case it is a part of someone larger."""
    xyxy = everything(change)
    return xyxy + np.outer((xyxy[:, 2:] - xyxy[:, :2]).max(axis=1), _OUTWARDS)


def _seen(search: Search, change: Change) -> tuple[People, NDArray[np.float32]]:
    """Every box so far that lies at a change, and a little more than those of the people who are clearly seen."""
    seen = search.hints(*search.seen)
    clear = [np.zeros((0, 4), np.float32)]
    for scale in search.seen:
        own = search.whole_people(scale)
        own = own[(own.score >= CLEAR_SCORE) & (own.size * scale >= CLEAR_PX)]
        clear.append(own.xyxy + np.outer(own.size * AROUND_CLEAR, _OUTWARDS))
    return seen[change.touches(seen.xyxy)], np.vstack(clear)


def _within(xyxy: NDArray[np.float32], others: NDArray[np.float32]) -> NDArray[np.bool_]:
    return np.asarray(intersection(xyxy, others).max(axis=1, initial=0) > WITHIN * area(xyxy))


def _bare(people: People) -> People:
    return People(people.xyxy, people.score, people.features[:, :0])
