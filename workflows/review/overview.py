"""How far a collection's review has come, and what its verdicts say about the detector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from storage.queries.boxes import progress, tallies
from storage.queries.filters import BOX_STATES, FRAME_STATES, Filter
from storage.store import Store
from workflows.names import counted
from workflows.review import counts, outlook, spot_check

CONFIDENCE_EDGES = (0.05, 0.1, 0.25, 0.5, 0.75)
SIZE_EDGES = (8, 12, 20, 32, 64)


class Band(NamedTuple):
    """`judged` counts the confirmed and rejected proposals, and `share` is the confirmed part of them, from 0 to 1."""

    label: str
    judged: int
    share: float


@dataclass(frozen=True)
class Overview:
    """`frames` and the judged `boxes` count by state, with zeros. Bands with nothing judged are left out.

    `people` are confirmed in photos, and `visits` are confirmed tracks in video. Either is None without its footage.
    """

    frames: dict[str, int]
    boxes: dict[str, int]
    people: int | None
    visits: int | None
    by_confidence: list[Band]
    by_size: list[Band]


def of(store: Store, collection_id: int) -> Overview:
    frames = {**dict.fromkeys(FRAME_STATES, 0), **counts.of_frames(store, Filter(collection_id))}
    photos = sum(counts.of_frames(store, Filter(collection_id, photos_only=True)).values())
    has_video = photos < sum(frames.values())
    judged = {state: Filter(collection_id, verdict=state, leads=True) for state in BOX_STATES[:-1]}
    boxes: dict[str, int] = {state: counts.of_boxes(store, wanted) for state, wanted in judged.items()}
    people = counts.of_boxes(store, replace(judged["confirmed"], photos_only=has_video))
    with store.db.read() as db:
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
        swept = progress.count_swept(db, wanted)
    states = counts.of_frames(store, wanted)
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


def _bands(by_band: Sequence[tuple[int, int, int]], edges: Sequence[float], unit: str) -> list[Band]:
    labels = [f"under {edges[0]}", *(f"{low} to {high}" for low, high in pairwise(edges)), f"from {edges[-1]}"]
    return [Band(labels[band] + unit, judged, confirmed / judged) for band, judged, confirmed in by_band]
