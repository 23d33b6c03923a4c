"""Deleting footage: out of sight in one transaction, and off the disk in many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, String, cast, delete, exists, func, select, true, update

from storage.queries import backlog
from storage.queries.boxes.tracks import elect_leads
from storage.queries.filters import unindexed
from storage.queries.sources import members
from storage.schema import (
    boxes,
    cameras,
    captures,
    collections,
    frames,
    memberships,
    one_of,
    proposals,
    recordings,
    sources,
    stretches,
    tracks,
    verdicts,
)
from storage.schema.backlog import deletions, stale_frames
from storage.schema.live import live_sightings

STEP_SOURCES = 50
STEP_ROWS = 3000


@dataclass(frozen=True)
class Loss:
    """What a deletion takes with it."""

    sources: int
    bytes: int
    proposals: int
    verdicts: int


def _leaving(collection_id: int, source_id: int | None) -> Select[Any]:
    return members(collection_id) if source_id is None else members(collection_id).filter_by(source_id=source_id)


def _orphaned(collection_id: int, source_id: int | None) -> Select[Any]:
    """The sources that would be left in no collection."""
    other = memberships.alias()
    elsewhere = exists().where(other.c.source_id == memberships.c.source_id, other.c.collection_id != collection_id)
    return _leaving(collection_id, source_id).where(~elsewhere)


def loss(db: Connection, collection_id: int, source_id: int | None) -> Loss:
    orphaned = _orphaned(collection_id, source_id)
    copied = sources.c.id.not_in(select(recordings.c.source_id).where(recordings.c.path.is_not(None)))
    totals = select(func.count(), func.sum(sources.c.bytes).filter(copied))
    count, size = db.execute(totals.where(sources.c.id.in_(orphaned))).one()
    frame_ids = select(frames.c.id).where(frames.c.source_id.in_(orphaned))
    found, entries = (
        db.execute(select(func.count()).where(table.c.frame_id.in_(frame_ids))).scalar_one()
        for table in (proposals, verdicts)
    )
    return Loss(count, int(size or 0), found, entries)


def first_added(db: Connection, collection_id: int, source_id: int | None, orphaned: bool) -> Any:
    """When the earliest of the sources that leave the collection, or that leave for good, was stored. None for none."""
    which = (_orphaned if orphaned else _leaving)(collection_id, source_id)
    return db.scalar(select(func.min(sources.c.created_at)).where(sources.c.id.in_(which)))


def begin(db: Connection, collection_id: int, source_id: int | None) -> None:
    """Take one source out of a collection, or else delete the whole collection."""
    orphaned = _orphaned(collection_id, source_id)
    going = sources.c.id.in_(orphaned)
    db.execute(deletions.insert().from_select(["source_id", "sha256"], select(*sources.c["id", "sha256"]).where(going)))
    db.execute(update(sources).where(going).values(sha256="deleted " + cast(sources.c.id, String)))
    db.execute(delete(stale_frames).where(stale_frames.c.source_id.in_(orphaned)))
    dropped = delete(recordings).where(recordings.c.source_id.in_(orphaned)).returning(recordings.c.camera_id)
    its_cameras = one_of(cameras.c.id, set(db.scalars(dropped)))
    db.execute(delete(cameras).where(its_cameras, cameras.c.id.not_in(select(recordings.c.camera_id))))
    if source_id is None:
        db.execute(delete(collections).where(collections.c.id == collection_id))
    else:
        db.execute(delete(memberships).filter_by(collection_id=collection_id, source_id=source_id))


def next_sources(db: Connection) -> Sequence[Row[Any]]:
    """Each has its `source_id`, and the `sha256` that it had."""
    return db.execute(select(deletions).order_by(deletions.c.source_id).limit(STEP_SOURCES)).all()


def next_frames(db: Connection, source_ids: Sequence[int]) -> list[int]:
    return [frame.id for frame in backlog.next_frames(db, one_of(frames.c.source_id, source_ids))]


def remove_frames(db: Connection, frame_ids: Sequence[int]) -> None:
    """A track that goes on in another file gets a new lead there."""
    leads = select(boxes.c.track).where(one_of(boxes.c.frame_id, frame_ids), unindexed(boxes.c.lead == true()))
    led = set(db.scalars(leads)) - {None}
    db.execute(delete(frames).where(one_of(frames.c.id, frame_ids)))
    elect_leads(db, led)


def remove_some_of_the_rest(db: Connection, source_ids: Sequence[int]) -> bool:
    """Of what else a source has in great numbers. False if there was none."""
    own = select(tracks.c.id).join(stretches).where(one_of(stretches.c.source_id, source_ids))
    own = own.order_by(*tracks.c["stretch_id", "number"])
    goes_on = tracks.c.id.in_(own.limit(STEP_ROWS).correlate(None)), exists().where(boxes.c.track == tracks.c.id)
    if db.execute(update(tracks).where(*goes_on).values(stretch_id=None, number=None)).rowcount:
        return True
    for table, query in (
        (tracks, own),
        (live_sightings, select(live_sightings.c.id).where(one_of(live_sightings.c.source_id, source_ids))),
    ):
        if db.execute(delete(table).where(table.c.id.in_(query.limit(STEP_ROWS).correlate(None)))).rowcount:
            return True
    return False


def remove_sources(db: Connection, source_ids: Sequence[int]) -> None:
    dropped = delete(sources).where(one_of(sources.c.id, source_ids)).returning(sources.c.capture_id)
    its_captures = one_of(captures.c.id, set(db.scalars(dropped)))
    db.execute(delete(captures).where(its_captures, ~exists().where(sources.c.capture_id == captures.c.id)))
