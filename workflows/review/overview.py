"""How far a collection's review has come, and what its verdicts say about the detector."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row

from storage.queries.boxes import browse, proposals, tallies
from storage.queries.filters import BOX_STATES, FRAME_STATES, Filter
from storage.schema import corners_of
from storage.store import Store
from training.evaluation.threshold import MIN_FRAMES, BoxesAndLabels, Suggestion, suggest

CONFIDENCE_EDGES = (0.05, 0.1, 0.25, 0.5, 0.75)
SIZE_EDGES = (8, 12, 20, 32, 64)
# The threshold is judged on a sample, so that the page opens at once however much is complete.
SAMPLE_FRAMES = 100
SAMPLE_BOXES = 15_000


class Band(NamedTuple):
    """`judged` counts the confirmed and rejected proposals, and `share` is the confirmed part of them, from 0 to 1."""

    label: str
    judged: int
    share: float


@dataclass(frozen=True)
class Overview:
    """`frames` and `boxes` count by state, and hold every state. Bands with nothing judged are left out."""

    frames: dict[str, int]
    boxes: dict[str, int]
    people: int
    by_confidence: list[Band]
    by_size: list[Band]
    suggestion: Suggestion | None


def of(store: Store, collection_id: int) -> Overview:
    with store.db.read() as db:
        frames = dict.fromkeys(FRAME_STATES, 0) | browse.frame_states(db, Filter(collection_id))
        boxes = dict.fromkeys(BOX_STATES, 0) | tallies.box_states(db, collection_id)
        return Overview(
            frames,
            boxes,
            boxes["confirmed"],
            _bands(tallies.judged_by(db, collection_id, "score", CONFIDENCE_EDGES), CONFIDENCE_EDGES, ""),
            _bands(tallies.judged_by(db, collection_id, "size", SIZE_EDGES), SIZE_EDGES, " px"),
            _suggestion(db, collection_id),
        )


def _bands(counts: Sequence[tuple[int, int, int]], edges: Sequence[float], unit: str) -> list[Band]:
    labels = [f"under {edges[0]}", *(f"{low} to {high}" for low, high in pairwise(edges)), f"from {edges[-1]}"]
    return [Band(labels[band] + unit, judged, confirmed / judged) for band, judged, confirmed in counts]


def _suggestion(db: Connection, collection_id: int) -> Suggestion | None:
    """Elsewhere the ranker chose what was judged, so only complete frames are a fair sample."""
    frames = list(tallies.complete_frames(db, collection_id))
    random.Random(0).shuffle(frames)
    sample, budget = [], SAMPLE_BOXES
    for frame_id, run_id in frames[:SAMPLE_FRAMES]:
        found = proposals.of_run(db, frame_id, run_id)
        people, unsure = (browse.boxes_in_frame(db, frame_id, state) for state in ("confirmed", "unsure"))
        sample.append(
            BoxesAndLabels(xyxy_of(found), np.array([box.score for box in found]), xyxy_of(people), xyxy_of(unsure))
        )
        budget -= len(found) + len(people)
        if budget < 0 and len(sample) >= MIN_FRAMES:
            break
    return suggest(sample)


def xyxy_of(rows: Sequence[Row[Any]]) -> NDArray[np.float64]:
    return np.array([corners_of(row) for row in rows], float).reshape(-1, 4)
