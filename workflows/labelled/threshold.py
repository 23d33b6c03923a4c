"""The confidence threshold that a collection's complete frames suggest, as a comparison on them would."""

import random
from collections.abc import Iterator
from itertools import chain

import numpy as np
from sqlalchemy import Connection

from detector.boxes import Floats
from storage.queries.boxes import proposals, tallies
from storage.store import Store
from training.evaluation.matching import match_picture
from training.evaluation.metrics import Scores, scores_of
from workflows.labelled import verified

MIN_FRAMES = 3
MIN_PEOPLE = 20
# Beyond these a fixed sample is scored, so that the page opens soon however much is complete.
SAMPLE_FRAMES = 500
SAMPLE_BOXES = 60_000
FRAMES_AT_ONCE = 25


def suggest(store: Store, collection_id: int) -> Scores | None:
    """Of the stored proposals, at their best F1. None where there is too little to go on.

    Elsewhere the ranker chose what was judged, so only complete frames are a fair sample.
    """
    matches, budget, shuffler = [], SAMPLE_BOXES, random.Random(0)
    with store.db.read() as db:
        frames = [(frame_id, run_id) for frame_id, run_id in tallies.complete_frames(db, collection_id)]
        runs = dict(shuffler.sample(frames, min(len(frames), SAMPLE_FRAMES)))
        examples = verified.examples_among(store, db, collection_id, runs)
        for frame_id, xyxy, score in _proposed(db, {key: run_id for key, run_id in runs.items() if key in examples}):
            example = examples[frame_id]
            matches.append(match_picture(xyxy, score, example.people, example.ignore))
            budget -= len(score) + len(example.people)
            if budget < 0 and len(matches) >= MIN_FRAMES:
                break
    scores = scores_of(matches)
    return scores if scores.f1 and scores.pictures >= MIN_FRAMES and scores.people >= MIN_PEOPLE else None


def _proposed(db: Connection, runs: dict[int, int]) -> Iterator[tuple[int, Floats, Floats]]:
    """Each frame, with the corners and the scores of its proposals. The frames all have the same run."""
    frame_ids = list(runs)
    for first in range(0, len(frame_ids), FRAMES_AT_ONCE):
        some = frame_ids[first : first + FRAMES_AT_ONCE]
        rows = np.fromiter(chain.from_iterable(proposals.scored(db, some, runs[some[0]])), float).reshape(-1, 6)
        for frame_id in some:
            own = rows[rows[:, 0] == frame_id]
            yield frame_id, own[:, 2:].astype(np.float32), own[:, 1]
