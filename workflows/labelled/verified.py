"""Complete frames as a labelled set."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection, Row

from base import files
from detector.crops import Pixels
from detector.photos import RefusedFile
from storage.errors import NotFound
from storage.queries import sources
from storage.queries.filters import Filter
from storage.queries.labels import exported, verified
from storage.schema import Corners, corners_of
from storage.schema.rows import FrameRow
from storage.store import Store
from training import holdout
from training.examples import Example, as_xyxy
from workflows.footage import pixels
from workflows.labelled.pictures import PARTS, LabelledPicture, LabelledSet, key_of, spread
from workflows.video import zones

MOST_OF_A_RECORDING = 200
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class _Frame:
    """A complete frame as a snapshot stores it. `moment_s` is its time of day."""

    frame_id: int
    key: str
    name: str
    capture_id: int
    capture: str
    moment_s: float
    in_video: bool
    size_wh: tuple[int, int]
    people: list[Corners]
    ignore: list[Corners]
    corrected: list[Corners]
    part: str = ""


@dataclass(frozen=True)
class _Snapshot:
    """`complete` counts the frames before video was thinned. `lessons` are the rest, under their stored key."""

    name: str
    complete: int
    lessons: list[_Frame]


def of_collections(store: Store, collection_ids: Sequence[int]) -> LabelledSet:
    """Frames that no training has split yet get the parts that they would get now."""
    return _labelled(store, _gather(store, collection_ids, settle=False))


def snapshot(store: Store, collection_ids: Sequence[int], file: Path) -> LabelledSet:
    """Gathered once and kept in `file`, so that a training resumes on the same frames while review goes on.

    Frames that are new to the split keep their parts for good.
    """
    adapter = TypeAdapter(_Snapshot)
    if not file.exists():
        files.write_bytes(file, adapter.dump_json(_gather(store, collection_ids, settle=True)))
    return _labelled(store, adapter.validate_json(file.read_bytes()))


def examples_among(store: Store, db: Connection, collection_id: int, frame_ids: Collection[int]) -> dict[int, Example]:
    """Those of these frames that `of_collections` would take, by id."""
    found = {row.id: row for row in exported.finished_frames(db, Filter(collection_id), frame_ids)}
    return {each.frame_id: _example(store, each) for each in _thinned(list(found.values()), _frames(db, found))}


def _gather(store: Store, collection_ids: Sequence[int], settle: bool) -> _Snapshot:
    with store.db.read() as db:
        names = sources.collection_names(db)
        found = {row.id: row for key in collection_ids for row in exported.finished_frames(db, Filter(key))}
        thinned = _thinned(list(found.values()), _frames(db, found))
    with store.db.write() if settle else store.db.read() as db:
        earlier = verified.blocks(db, {frame.capture_id for frame in thinned})
        # Ids and hashes, unlike names, cannot be changed by a user.
        stand_ins = [replace(_example(store, each), name=each.key, capture=str(each.capture_id)) for each in thinned]
        split = holdout.split(stand_ins, earlier)
        if settle:
            verified.add_blocks(db, [(int(block["capture"]), block) for block in split.blocks[len(earlier) :]])
    part_of = {example.name: part for part in PARTS for example in getattr(split, part)}
    name = ", ".join(names[key] for key in collection_ids if key in names)
    return _Snapshot(name, len(found), [replace(each, part=part_of[each.key]) for each in thinned])


def _labelled(store: Store, gathered: _Snapshot) -> LabelledSet:
    pictures = [
        LabelledPicture(_example(store, each), each.key.__str__, each.part, each.in_video, each.frame_id)
        for each in gathered.lessons
    ]
    alike = gathered.complete - len(pictures)
    notes = [f"Left out, as they are much like their neighbours: {alike:,} video frames."] if alike else []
    return LabelledSet(gathered.name, pictures, notes, thinned=alike)


def _frames(db: Connection, frames: Mapping[int, FrameRow]) -> dict[int, _Frame]:
    boxes = defaultdict(list)
    for box in verified.judged_boxes(db, frames):
        boxes[box.frame_id].append(box)
    zones_of = cache(partial(zones.of_camera, db))
    return {
        key: _frame(frames[key], origin, boxes[key], zones_of(origin.camera_id) if origin.camera_id else [])
        for key, origin in verified.origins(db, frames).items()
    }


def _frame(frame: FrameRow, origin: Row[Any], boxes: Sequence[Row[Any]], drawn: Collection[zones.Zone]) -> _Frame:
    size_wh = frame.width, frame.height
    return _Frame(
        frame_id=frame.id,
        key=key_of(frame.sha256, frame.number),
        name=frame.name if frame.time_s is None else f"{frame.name} at {frame.time_s:.1f} s",
        capture_id=origin.capture_id,
        capture=origin.capture,
        moment_s=(frame.taken_at - _EPOCH).total_seconds(),
        in_video=frame.time_s is not None,
        size_wh=size_wh,
        people=[corners_of(box) for box in boxes if box.state == "confirmed"],
        ignore=[corners_of(box) for box in boxes if box.state == "unsure"] + left_out_areas(drawn, size_wh),
        corrected=[corners_of(box) for box in boxes if _is_a_correction(box)],
    )


def left_out_areas(drawn: Collection[zones.Zone], size_wh: tuple[int, int]) -> list[Corners]:
    """Nobody was asked about the people in a zone that is left out, so they are no background."""
    outlines = [np.array(zone.points) * size_wh for zone in drawn if not zone.watched]
    return [(*points.min(0).tolist(), *points.max(0).tolist()) for points in outlines]


def _is_a_correction(box: Row[Any]) -> bool:
    if box.run_id is None:
        return bool(box.state == "confirmed" and not box.interpolated)
    return bool(box.state == "rejected")


def _thinned(frames: Sequence[FrameRow], labelled: dict[int, _Frame]) -> list[_Frame]:
    """Every photo; of a recording, the frame of each second with most corrections, up to a number."""
    seconds: dict[int, dict[int, list[_Frame]]] = defaultdict(lambda: defaultdict(list))
    for frame in frames:
        seconds[frame.source_id][int(frame.time_s or 0)].append(labelled[frame.id])
    kept = []
    for source in seconds.values():
        best = [max(source[at], key=lambda each: (len(each.corrected), len(each.people))) for at in sorted(source)]
        kept += spread(best, MOST_OF_A_RECORDING)
    return kept


def _example(store: Store, frame: _Frame) -> Example:
    read = partial(read_frame, store.folder, frame.frame_id)
    boxes = map(as_xyxy, (frame.people, frame.ignore, frame.corrected))
    return Example(frame.name, frame.capture, frame.moment_s, frame.size_wh, read, *boxes)


_store_at = cache(Store)


def read_frame(folder: Path, frame_id: int) -> Pixels:
    try:
        return pixels.of_frame(_store_at(folder), frame_id)
    except NotFound as error:
        raise RefusedFile(str(error)) from error
