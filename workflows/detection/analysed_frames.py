"""Store what a run found in a frame of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from detector.crops import Pixels
from detector.people import People
from storage.queries.boxes import proposals, tracks, verdicts
from storage.queries.video import recordings, reruns
from storage.queries.video.zones import boxes_in
from storage.schema import CORNERS
from storage.schema.rows import StretchRow
from storage.store import Store
from workflows.footage import pictures
from workflows.review import already_judged
from workflows.review.ranking import feature_entries
from workflows.video import zones

PostureReading = tuple[str | None, str | None]


def as_proposals(people: People, readings: Sequence[PostureReading]) -> list[dict[str, Any]]:
    keys = (*CORNERS, "score", "posture", "facing")
    rows = zip(people.xyxy.tolist(), people.score.tolist(), readings, strict=True)
    return [dict(zip(keys, (*xyxy, score, *reading), strict=True)) for xyxy, score, reading in rows]


@dataclass(frozen=True)
class AnalysedFrame:
    """One analysed frame. `readings` and the tracker's `numbers` go with the rows of `people`."""

    number: int
    time_s: float
    rgb: Pixels | None  # None where the caller puts crops and features in the cache itself.
    people: People
    readings: Sequence[PostureReading]
    numbers: Sequence[int]


def store_frame(
    store: Store, db: Connection, stretch: StretchRow, engine: str, seen: AnalysedFrame, kept: bool = False
) -> tuple[int, list[int]]:
    """As `store_frames`, for one."""
    return store_frames(store, db, stretch, engine, [seen], kept)[0]


def store_frames(
    store: Store,
    db: Connection,
    stretch: StretchRow,
    engine: str,
    analysed: Sequence[AnalysedFrame],
    kept: bool = False,
    extend: bool = True,
) -> list[tuple[int, list[int]]]:
    """Returns each frame's id and its people's tracks. `kept` says that the caller has stored the frames' pictures.

    With `extend`, a box takes the verdict that was given on its whole track.
    """
    recording, run_id = recordings.get(db, stretch.source_id), stretch.run_id
    by_id = {recordings.ensure_frame(db, recording, seen.number, seen.time_s, kept): seen for seen in analysed}
    numbers = list({number for seen in analysed for number in seen.numbers})
    track_of = dict(zip(numbers, tracks.ids_for(db, stretch.id, numbers), strict=True))
    new = sorted(set(by_id) - proposals.analysed_among(db, by_id, run_id))
    shared = {box.frame_id for box in boxes_in(db, new)}
    box_ids = proposals.add_all(db, {each: _tracked(by_id[each], track_of) for each in new}, run_id, engine)
    for frame_id in new:
        (already_judged.show_run if frame_id in shared else proposals.set_run)(db, frame_id, run_id)
    boxes = boxes_in(db, new)
    zones.apply(db, recording, boxes)
    judged = reruns.judged(db, track_of.values()) if extend else set()
    for frame_id, ids in box_ids.items():
        own = (box for box in boxes if box.track in judged and box.frame_id == frame_id and box.id in ids)
        verdicts.extend_to(db, frame_id, {box.track: box.id for box in own if box.shown})
        if ids and (rgb := (seen := by_id[frame_id]).rgb) is not None:
            cached = pictures.crop_entries(frame_id, rgb, seen.people.xyxy.tolist())
            store.cache.put(frame_id, cached | feature_entries(ids, seen.people.features))
    return [(frame_id, [track_of[number] for number in seen.numbers]) for frame_id, seen in by_id.items()]


def _tracked(seen: AnalysedFrame, track_of: dict[int, int]) -> list[dict[str, Any]]:
    found = as_proposals(seen.people, seen.readings)
    return [box | {"track": track_of[number]} for box, number in zip(found, seen.numbers, strict=True)]
