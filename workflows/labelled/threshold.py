"""The confidence threshold that a collection's complete frames suggest, as a comparison on them would."""

import random

import numpy as np

from storage.queries.boxes import proposals, tallies
from storage.schema import corners_of
from storage.store import Store
from training.evaluation.matching import match_picture
from training.evaluation.metrics import Scores, scores_of
from training.examples import as_xyxy
from workflows.labelled import verified

MIN_FRAMES = 3
MIN_PEOPLE = 20
# Beyond these a fixed sample is scored, so that the page opens soon however much is complete.
SAMPLE_FRAMES = 500
SAMPLE_BOXES = 60_000


def suggest(store: Store, collection_id: int) -> Scores | None:
    """Of the stored proposals, at their best F1. None where there is too little to go on.

    Elsewhere the ranker chose what was judged, so only complete frames are a fair sample.
    """
    matches, budget, shuffler = [], SAMPLE_BOXES, random.Random(0)
    with store.db.read() as db:
        frames = [(frame_id, run_id) for frame_id, run_id in tallies.complete_frames(db, collection_id)]
        runs = dict(shuffler.sample(frames, min(len(frames), SAMPLE_FRAMES)))
        examples = verified.examples_among(store, db, collection_id, runs)
        for frame_id in filter(examples.__contains__, runs):
            found, example = proposals.of_run(db, frame_id, runs[frame_id]), examples[frame_id]
            xyxy, score = as_xyxy(map(corners_of, found)), np.array([box.score for box in found])
            matches.append(match_picture(xyxy, score, example.people, example.ignore))
            budget -= len(found) + len(example.people)
            if budget < 0 and len(matches) >= MIN_FRAMES:
                break
    scores = scores_of(matches)
    return scores if scores.f1 and scores.pictures >= MIN_FRAMES and scores.people >= MIN_PEOPLE else None
