"""How far a collection's review has come, and what its verdicts say about the detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from storage.queries.boxes import browse, progress, tallies
from storage.queries.filters import BOX_STATES, FRAME_STATES, Filter
from storage.store import Store
from workflows.names import counted
from workflows.review import outlook, spot_check

CONFIDENCE_EDGES = (0.05, 0.1, 0.25, 0.5, 0.75)
SIZE_EDGES = (8, 12, 20, 32, 64)


class Band(NamedTuple):
    """`judged` counts the confirmed and rejected proposals, and `share` is the confirmed part of them, from 0 to 1."""

    label: str
    judged: int
    share: float


@dataclass(frozen=True)
class Overview:
    """`frames` and `boxes` count by state, and hold every state. Bands with nothing judged are left out.

    `people` are confirmed in photos, and `visits` are confirmed tracks in video. Either is None without its footage.
    """

    frames: dict[str, int]
    boxes: dict[str, int]
    people: int | None
    visits: int | None
    by_confidence: list[Band]
    by_size: list[Band]


def of(store: Store, collection_id: int) -> Overview:
    with store.db.read() as db:
        frames = dict.fromkeys(FRAME_STATES, 0) | browse.frame_states(db, Filter(collection_id))
        boxes = dict.fromkeys(BOX_STATES, 0) | tallies.box_states(db, collection_id)
        photos = sum(browse.frame_states(db, Filter(collection_id, photos_only=True)).values())
        has_video = photos < sum(frames.values())
        people = (tallies.box_states(db, collection_id, photos_only=True) if has_video else boxes)["confirmed"]
        return Overview(
            frames,
            boxes,
            people if photos or not has_video else None,
            boxes["confirmed"] - people if has_video else None,
            _bands(tallies.judged_by(db, collection_id, "score", CONFIDENCE_EDGES), CONFIDENCE_EDGES, ""),
            _bands(tallies.judged_by(db, collection_id, "size", SIZE_EDGES), SIZE_EDGES, " px"),
        )


class Thoroughness(NamedTuple):
    """Only a frame that was swept and then completed is checked in full. The rest are sentences for a reader."""

    all_swept: bool
    swept: str
    among_boxes: str
    spot_check: str


def thoroughness(store: Store, wanted: Filter) -> Thoroughness:
    """Of a collection, a source, or all footage."""
    with store.db.read() as db:
        states, swept = browse.frame_states(db, wanted), progress.count_swept(db, wanted)
    total, unswept = sum(states.values()), states.get("complete", 0) - swept
    checked = f"{swept:,} of {counted(total, 'frame')} swept and completed."
    if unswept:
        checked += f" {unswept:,} completed without a sweep."
    check = spot_check.state(store, wanted.collection) if wanted.collection else None
    missed = "No spot check has estimated how many people the model missed altogether."
    if check and not check["outdated"] and check["estimate"] is not None:
        missed = (
            f"About {counted(check['estimate'], 'person', 'people')} still missed in the collection's photos"
            f" (90% sure it is {check['low']:,} to {check['high']:,}),"
            f" by a spot check of {check['checked']:,} of {counted(check['cells'], 'area')}."
        )
    return Thoroughness(swept == total, checked, outlook.of(store, wanted).left, missed)


def _bands(counts: Sequence[tuple[int, int, int]], edges: Sequence[float], unit: str) -> list[Band]:
    labels = [f"under {edges[0]}", *(f"{low} to {high}" for low, high in pairwise(edges)), f"from {edges[-1]}"]
    return [Band(labels[band] + unit, judged, confirmed / judged) for band, judged, confirmed in counts]
