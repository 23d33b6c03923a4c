"""One box and one score for a person whom a tuned network and its base network may both see."""

from dataclasses import replace

import numpy as np

from detector.people import People
from detector.search.merging import group

HEAD_START = 1.5


def fuse(ordinary: People, learned: People) -> People:
    """Someone whom both see has the higher score, and the tuned network's box unless the base one's is far higher."""
    width = max(ordinary.features.shape[1], learned.features.shape[1])  # The two may be of different kinds.
    both = People.join([_widened(ordinary, width), _widened(learned, width)])
    is_tuned = np.arange(len(both)) >= len(ordinary)
    score = both.score
    leaders, person_of = np.unique(group(both.xyxy, np.where(is_tuned, score * HEAD_START, score)), return_inverse=True)
    best = np.zeros(len(leaders), np.float32)
    np.maximum.at(best, person_of, score)
    people = People(both.xyxy[leaders], best, np.column_stack([both.features, is_tuned])[leaders])
    return people[np.argsort(-best, kind="stable")]


def _widened(people: People, width: int) -> People:
    return replace(people, features=np.pad(people.features, ((0, 0), (width - people.features.shape[1], 0))))
