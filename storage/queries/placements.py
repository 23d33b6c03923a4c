"""Photos on a collection's map: the work that each still needs, its cameras, its ties and its boxes' positions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from enum import IntFlag
from typing import Any, Protocol

from sqlalchemy import Connection, Row, Select, Text, bindparam, case, cast, delete, exists, false, func, select, update

from storage.queries.filters import Condition
from storage.schema import frames, memberships, one_of, proposals, settings, sources, verdicts
from storage.schema.ground import map_summaries, placements, ties

# The newest proposal and verdict whose photos have been marked for placing, by the name of the setting.
_LOGS = {"placed_proposal": proposals, "placed_verdict": verdicts}
# A mark that is only behind, with no photo to place, is moved up this seldom.
_MARK_LAG = 5000
_LOCATED = placements.c.latitude.is_not(None)


class Work(IntFlag):
    PLACE = 1
    ADJUST = 2
    MATCH = 4


class PlacementRow(Protocol):
    collection_id: int
    source_id: int
    revision: int
    recorded: Any
    adjusted: Any
    drawn: Any
    frame_id: int
    frame_state: str
    frame_run_id: int | None
    taken_at: datetime
    name: str
    width: int
    height: int


class DrawnRow(Protocol):
    """A photo's frame. `drawn` is None until it is placed, or if it has no position."""

    id: int
    state: str
    drawn: Any


def _needing(work: Work) -> Condition:
    return placements.c.stage.in_([stage for stage in range(1, 2 * Work.MATCH) if stage & work])


def _with_frames(*columns: Any) -> Select[Any]:
    return select(*columns).join_from(placements, frames, frames.c.source_id == placements.c.source_id)


def _select(collection_id: int) -> Select[Any]:
    own = placements.c["collection_id", "source_id", "revision", "recorded", "adjusted", "drawn"]
    frame = frames.c.id.label("frame_id"), frames.c.state.label("frame_state"), frames.c.run_id.label("frame_run_id")
    query = _with_frames(*own, *frame, frames.c.taken_at, *sources.c["name", "width", "height"]).join(sources)
    return query.where(placements.c.collection_id == collection_id, _LOCATED)


def of_sources(db: Connection, collection_id: int, source_ids: Collection[int]) -> Sequence[PlacementRow]:
    """Those that have a position, in the order taken."""
    query = _select(collection_id).where(one_of(placements.c.source_id, source_ids))
    return db.execute(query.order_by(frames.c.taken_at, sources.c.name, frames.c.id)).all()


def _unread(collection_id: int | None) -> Select[Any]:
    own = placements.c.collection_id == memberships.c.collection_id, placements.c.source_id == memberships.c.source_id
    query = select(memberships, sources.c.sha256).join_from(memberships, sources)
    query = query.where(~exists().where(*own), sources.c.kind == "photo")
    return query.where(memberships.c.collection_id == collection_id) if collection_id else query


def unread(db: Connection, collection_id: int | None, limit: int) -> Sequence[Row[Any]]:
    """Photos that have joined a collection, and whose tags have not been read for it."""
    return db.execute(_unread(collection_id).limit(limit)).all()


def add(db: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Passes over what has been added or deleted meanwhile."""
    asked = _unread(None).where(one_of(memberships.c.source_id, [row["source_id"] for row in rows]))
    due = {(row.collection_id, row.source_id) for row in db.execute(asked)}
    if rows := [row for row in rows if (row["collection_id"], row["source_id"]) in due]:
        db.execute(placements.insert(), rows)


def ask(db: Connection, work: Work, collection_id: int | None, source_ids: Collection[int] | None = None) -> None:
    """Without a collection, in all that hold these photos. Without photos, for all that it holds."""
    where = [_LOCATED, *([placements.c.collection_id == collection_id] if collection_id else [])]
    where += [] if source_ids is None else [one_of(placements.c.source_id, source_ids)]
    more = {"stage": placements.c.stage.bitwise_or(int(work)), "revision": placements.c.revision + 1}
    db.execute(update(placements).where(*where).values(more))


def finish(db: Connection, work: Work, rows: Sequence[PlacementRow]) -> None:
    """The work stays to be done for a photo where more was asked for since its row was read."""
    own = (
        column == bindparam(f"own_{column.name}") for column in placements.c["collection_id", "source_id", "revision"]
    )
    keys = [
        {"own_collection_id": r.collection_id, "own_source_id": r.source_id, "own_revision": r.revision} for r in rows
    ]
    db.execute(update(placements).where(*own).values(stage=placements.c.stage.bitwise_and(~int(work))), keys)


def change(db: Connection, collection_id: int, values: Mapping[int, Mapping[str, Any]]) -> None:
    """`values` are by source."""
    if values:
        own = placements.c.collection_id == collection_id, placements.c.source_id == bindparam("key")
        db.execute(update(placements).where(*own), [{"key": key, **each} for key, each in values.items()])


def next_for(db: Connection, work: Work, collection_id: int | None, limit: int) -> Sequence[PlacementRow]:
    """Some photos of one collection that need this work."""
    if not (
        collection_id := collection_id or db.scalar(select(placements.c.collection_id).where(_needing(work)).limit(1))
    ):
        return []
    query = select(placements.c.source_id).where(_needing(work), placements.c.collection_id + 0 == collection_id)
    return of_sources(db, collection_id, db.scalars(query.limit(limit)).all())


def count_left(db: Connection, collection_id: int | None) -> int:
    """How many photos are unread, or need more work."""
    busy = select(placements.c.source_id).where(placements.c.stage > 0)
    busy = busy.where(placements.c.collection_id + 0 == collection_id) if collection_id else busy
    return sum(
        db.execute(select(func.count()).select_from(each.subquery())).scalar_one()
        for each in (_unread(collection_id), busy)
    )


def changed(db: Connection) -> tuple[set[int], dict[str, int]]:
    """The photos whose boxes have changed since the marks, and the marks to set with them. Both may be empty."""
    source_ids: set[int] = set()
    if not db.scalar(select(exists().where(_LOCATED))):
        return source_ids, {}
    marks, lag = {}, 0
    for name, log in _LOGS.items():
        mark = int(db.scalar(select(settings.c.value).filter_by(name=name)) or 0)
        marks[name] = db.scalar(select(func.max(log.c.id))) or 0
        recent = frames.c.id.in_(select(log.c.frame_id).where(log.c.id > mark))
        source_ids.update(db.scalars(_with_frames(frames.c.source_id).where(recent, _LOCATED)))
        lag += marks[name] - mark
    # In this order, only the index is read for most photos.
    other_run = case((placements.c.run_id.is_distinct_from(frames.c.run_id), _LOCATED), else_=false())
    source_ids.update(db.scalars(_with_frames(frames.c.source_id).where(placements.c.stage == 0, other_run)))
    return source_ids, marks if source_ids or lag > _MARK_LAG else {}


def set_marks(db: Connection, marks: Mapping[str, int]) -> None:
    db.execute(delete(settings).where(settings.c.name.in_(marks)))
    db.execute(settings.insert(), [{"name": name, "value": str(mark)} for name, mark in marks.items()])


def places(
    db: Connection,
    collection_id: int | None,
    around: Sequence[tuple[float, float]] = (),
    margin: tuple[float, float] = (0, 0),
) -> Sequence[Row[Any]]:
    """Source, latitude and longitude, in the order taken. Only within a `margin` of degrees `around` these, if any."""
    query = _with_frames(*placements.c["source_id", "latitude", "longitude"]).where(_LOCATED)
    query = query.where(placements.c.collection_id == collection_id) if collection_id else query
    for column, degrees, more in zip(
        placements.c["latitude", "longitude"], zip(*around, strict=True), margin, strict=False
    ):
        query = query.where(column.between(min(degrees) - more, max(degrees) + more))
    return db.execute(query.order_by(frames.c.taken_at, frames.c.id)).all()


# Built once, as an export runs it for every photo.
_CAMERAS = (
    select(*placements.c["collection_id", "recorded", "adjusted"])
    .filter_by(source_id=bindparam("source"))
    .order_by(placements.c.collection_id.desc())
)


def cameras(db: Connection, collection_id: int | None, source_id: int) -> Row[Any] | None:
    """A photo's `recorded` and `adjusted`. Without a collection, from the newest that has checked it."""
    rows = db.execute(_CAMERAS, {"source": source_id}).all()
    rows = [row for row in rows if row.collection_id == collection_id] if collection_id else rows
    return max(rows, key=lambda row: bool(row.adjusted), default=None)


def drawn(db: Connection, collection_id: int | None, source_id: int | None = None) -> Sequence[DrawnRow]:
    query = _with_frames(frames.c.id, frames.c.state, placements.c.drawn).order_by(*placements.primary_key)
    query = query.where(placements.c.collection_id == collection_id) if collection_id else query
    rows = db.execute(query.where(placements.c.source_id == source_id) if source_id else query).all()
    return rows if collection_id else list({row.id: row for row in rows}.values())


def drawn_as_text(db: Connection, collection_id: int) -> Sequence[Row[Any]]:
    """As `drawn`, for those that are placed, and with the JSON unparsed."""
    query = _with_frames(frames.c.id, frames.c.state, cast(placements.c.drawn, Text))
    query = query.where(placements.c.collection_id == collection_id, placements.c.positions.is_not(None))
    return db.execute(query.order_by(placements.c.source_id)).all()


def has_positions(db: Connection, collection_id: int | None) -> bool:
    placed = placements.c.collection_id == collection_id, placements.c.latitude.is_not(None)
    return db.scalar(select(placements.c.source_id).where(*placed).limit(1)) is not None


def positions(db: Connection, collection_id: int, source_ids: Collection[int]) -> Sequence[bytes]:
    own = placements.c.collection_id == collection_id, one_of(placements.c.source_id, source_ids)
    return db.scalars(select(placements.c.positions).where(*own, placements.c.positions.is_not(None))).all()


def collections_of(db: Connection, source_ids: Collection[int]) -> dict[int, set[int]]:
    found: dict[int, set[int]] = {source_id: set() for source_id in source_ids}
    for row in db.execute(select(memberships).where(one_of(memberships.c.source_id, source_ids))):
        found[row.source_id].add(row.collection_id)
    return found


def ties_of(db: Connection, source_ids: Collection[int]) -> dict[tuple[int, int], bytes]:
    """Of every pair that one of these is in."""
    query = select(ties).where(one_of(ties.c.first_id, source_ids) | one_of(ties.c.second_id, source_ids))
    return {(first, second): points for first, second, points in db.execute(query)}


def add_ties(db: Connection, found: Mapping[tuple[int, int], bytes]) -> None:
    """Passes over what has been added or deleted meanwhile."""
    ids = {source_id for pair in found for source_id in pair}
    stored, known = set(db.scalars(select(sources.c.id).where(one_of(sources.c.id, ids)))), ties_of(db, ids)
    fresh = [pair for pair in found if pair not in known and stored.issuperset(pair)]
    if fresh:
        db.execute(ties.insert(), [{"first_id": a, "second_id": b, "points": found[a, b]} for a, b in fresh])


def summary(db: Connection, collection_id: int) -> Row[Any] | None:
    return db.execute(select(map_summaries).filter_by(collection_id=collection_id)).first()


def drop_summary(db: Connection, collection_id: int) -> None:
    db.execute(delete(map_summaries).filter_by(collection_id=collection_id))


def set_summary(db: Connection, collection_id: int, gaps: Any, checks: list[str]) -> None:
    drop_summary(db, collection_id)
    if db.scalar(select(exists().where(placements.c.collection_id == collection_id))):
        db.execute(map_summaries.insert().values(collection_id=collection_id, gaps=gaps, checks=checks))


def without_summary(db: Connection, collection_ids: Iterable[int]) -> list[int]:
    """Those of these collections that have photos on the map, and no summary."""
    known = set(db.scalars(select(map_summaries.c.collection_id)))
    return [
        key
        for key in collection_ids
        if key not in known and db.scalar(select(exists().where(placements.c.collection_id == key, _LOCATED)))
    ]
