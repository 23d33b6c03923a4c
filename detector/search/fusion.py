"""One box and one score for a person whom a tuned network and its base network may both see.

The box is the tuned network's, unless the base one's score is far higher.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from detector.people import People
from detector.search.merging import group

HEAD_START = 1.5
TUNED_SHARE = 0.7
# Briefly trained, a network gives hundreds of boxes a picture below this, and hardly anyone is among them.
LEAST_BLENDED = 0.03
# It also scores too high, as unchecked ground hardly holds it back. So mapped, a default threshold shows as few false
# alarms as with stock weights.
RAW, CALIBRATED = (0, 0.05, 0.42, 1), (0, 0.05, 0.25, 1)
LIKELY = 0.25
_LEAST_ODDS = 0.001


def fuse(ordinary: People, learned: People) -> People:
    """The score is the higher of the two. A feature is added: 1 for the tuned network's boxes."""
    width = max(ordinary.features.shape[1], learned.features.shape[1])  # The two may be of different kinds.
    both = People.join([_widened(ordinary, width), _widened(learned, width)])
    leaders, _, scores = _grouped(ordinary, learned)
    features = np.column_stack([both.features[leaders], leaders >= len(ordinary)]).astype(np.float16)
    return _best_first(People(both.xyxy[leaders], scores.max(axis=1), features))


def blend(ordinary: People, learned: People) -> People:
    """The score is a weighted mean, so that agreement ranks first. A likely box of the base network keeps its own.

    The features are the tuned network's, and the log-odds of each network's score.
    """
    learned = learned[learned.score >= LEAST_BLENDED]
    leaders, person_of, scores = _grouped(ordinary, learned)
    seen = np.zeros((len(leaders), learned.features.shape[1]), np.float16)
    rising = np.argsort(learned.score)
    seen[person_of[len(ordinary) :][rising]] = learned.features[rising]
    bounded = scores.clip(_LEAST_ODDS, 1 - _LEAST_ODDS)
    features = np.hstack([seen, np.log(bounded / (1 - bounded))]).astype(np.float16)
    score = np.maximum(scores @ np.array([1 - TUNED_SHARE, TUNED_SHARE], np.float32), scores[:, 0])
    score = np.maximum(np.interp(score, RAW, CALIBRATED), scores[:, 0] * (scores[:, 0] >= LIKELY)).astype(np.float32)
    return _best_first(People(np.concatenate([ordinary.xyxy, learned.xyxy])[leaders], score, features))


def _grouped(ordinary: People, learned: People) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float32]]:
    """Of the two sets laid end to end: each person's leading row, each row's person, and each person's two scores."""
    xyxy, score = np.concatenate([ordinary.xyxy, learned.xyxy]), np.concatenate([ordinary.score, learned.score])
    is_tuned = np.arange(len(score)) >= len(ordinary)
    leaders, person_of = np.unique(group(xyxy, np.where(is_tuned, score * HEAD_START, score)), return_inverse=True)
    scores = np.zeros((len(leaders), 2), np.float32)
    np.maximum.at(scores, (person_of, is_tuned.astype(int)), score)
    return leaders, person_of, scores


def _best_first(people: People) -> People:
    return people[np.argsort(-people.score, kind="stable")]


def _widened(people: People, width: int) -> People:
    return replace(people, features=np.pad(people.features, ((0, 0), (width - people.features.shape[1], 0))))
