"""Store what a run found in a frame of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from detector.crops import Pixels
from detector.people import People
from storage.queries.boxes import proposals, tracks, verdicts
from storage.queries.video import recordings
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
    store: Store,
    db: Connection,
    stretch: StretchRow,
    engine: str,
    seen: AnalysedFrame,
    kept: bool = False,
    extend: bool = True,
) -> tuple[int, list[int]]:
    """Returns the frame's id and each person's track. `kept` says that the caller has stored the frame's picture.

    With `extend`, a box takes the verdict that was given on its whole track.
    """
    recording = recordings.get(db, stretch.source_id)
    frame_id = recordings.ensure_frame(db, recording, seen.number, seen.time_s, kept)
    track_ids = tracks.ids_for(db, stretch.id, seen.numbers)
    if proposals.analysis(db, frame_id, stretch.run_id):
        return frame_id, track_ids
    found = as_proposals(seen.people, seen.readings)
    tracked = [box | {"track": track} for box, track in zip(found, track_ids, strict=True)]
    box_ids = proposals.add(db, frame_id, stretch.run_id, engine, tracked)
    already_judged.show_run(db, frame_id, stretch.run_id)
    if box_ids:
        boxes = boxes_in(db, [frame_id])
        zones.apply(db, recording, boxes)
        if extend:
            verdicts.extend_to(db, frame_id, {box.track: box.id for box in boxes if box.shown and box.id >= box_ids[0]})
    if box_ids and seen.rgb is not None:
        cached = pictures.crop_entries(frame_id, seen.rgb, seen.people.xyxy.tolist())
        store.cache.put(frame_id, cached | feature_entries(box_ids, seen.people.features))
    return frame_id, track_ids
