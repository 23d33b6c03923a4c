"""How far a collection's review has come, and what its verdicts say about the detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from storage.queries.boxes import browse, tallies
from storage.queries.filters import BOX_STATES, FRAME_STATES, Filter
from storage.store import Store

CONFIDENCE_EDGES = (0.05, 0.1, 0.25, 0.5, 0.75)
SIZE_EDGES = (8, 12, 20, 32, 64)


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
        )


def _bands(counts: Sequence[tuple[int, int, int]], edges: Sequence[float], unit: str) -> list[Band]:
    labels = [f"under {edges[0]}", *(f"{low} to {high}" for low, high in pairwise(edges)), f"from {edges[-1]}"]
    return [Band(labels[band] + unit, judged, confirmed / judged) for band, judged, confirmed in counts]
