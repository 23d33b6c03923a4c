"""What the map and its exports read: the ground, people with their footage, and what reviewers said of them."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Protocol

from sqlalchemy import Connection, Row, delete, select

from storage.queries.boxes import replay, verdicts, views_of_people
from storage.queries.filters import Filter
from storage.schema import boxes, collections, frames, memberships, now, one_of, recordings, runs, sources
from storage.schema.ground import ground_offsets, person_notes, terrains
from storage.schema.rows import FootageBoxRow


class MapBoxRow(FootageBoxRow, Protocol):
    stated_by: str | None
    wall_clock: bool | None
    run_kind: str | None
    model_name: str | None


class BriefBox(NamedTuple):
    """The map reads thousands, and a tuple's fields are several times quicker than a row's."""

    id: int
    state: str
    track: int | None
    source_id: int
    time_s: float | None


def offset(db: Connection, collection_id: int) -> Row[Any] | None:
    return db.execute(select(ground_offsets).filter_by(collection_id=collection_id)).first()


def set_offset(db: Connection, collection_id: int, metres: float, by: str) -> None:
    db.execute(delete(ground_offsets).filter_by(collection_id=collection_id))
    if db.scalar(select(collections.c.id).filter_by(id=collection_id)):
        db.execute(ground_offsets.insert().values(collection_id=collection_id, metres=metres, set_by=by, set_at=now()))


def terrain(db: Connection, collection_id: int) -> Row[Any] | None:
    """Without its grid, which can be megabytes."""
    return db.execute(select(*terrains.c["id", "name", "take_off_m"]).filter_by(collection_id=collection_id)).first()


def terrain_grid(db: Connection, terrain_id: int) -> bytes:
    return db.execute(select(terrains.c.grid).filter_by(id=terrain_id)).scalar_one()


def set_terrain(db: Connection, collection_id: int, name: str, grid: bytes | None) -> None:
    """Without a grid, the collection has none."""
    db.execute(delete(terrains).filter_by(collection_id=collection_id))
    if grid and db.scalar(select(collections.c.id).filter_by(id=collection_id)):
        db.execute(terrains.insert().values(collection_id=collection_id, name=name, grid=grid))


def set_take_off(db: Connection, collection_id: int, metres: float | None) -> None:
    db.execute(terrains.update().filter_by(collection_id=collection_id).values(take_off_m=metres))


def homes_by_source(db: Connection, collection_id: int | None) -> dict[int, int]:
    """For each source, the collection whose offset or terrain model it takes: this one, or else the newest."""
    told = (
        select(ground_offsets.c.collection_id)
        .where(ground_offsets.c.metres != 0)
        .union(select(terrains.c.collection_id))
    )
    query = select(memberships.c.source_id, memberships.c.collection_id).where(memberships.c.collection_id.in_(told))
    query = (
        query.filter_by(collection_id=collection_id) if collection_id else query.order_by(memberships.c.collection_id)
    )
    return dict(db.execute(query).all())


def people(db: Connection, wanted: Filter, states: Collection[str], limit: int | None = None) -> list[int]:
    """Box ids. A limit keeps the highest-scoring."""
    chosen = select(boxes.c.id).where(*wanted.on_both(), boxes.c.state.in_(states))
    return list(db.scalars(chosen.order_by(boxes.c.state, boxes.c.score.desc(), boxes.c.id).limit(limit)).all())


def by_id(db: Connection, box_ids: Collection[int]) -> list[MapBoxRow]:
    """With their footage and run, in time order."""
    footage = *frames.c["source_id", "time_s", "taken_at"], *sources.c["kind", "name", "sha256", "width", "height"]
    query = select(
        boxes, *footage, *recordings.c["stated_by", "wall_clock"], runs.c.kind.label("run_kind"), runs.c.model_name
    )
    query = query.join_from(boxes, frames).join(sources).outerjoin(recordings)
    query = query.outerjoin(runs, runs.c.id == boxes.c.run_id).where(one_of(boxes.c.id, box_ids))
    return list(db.execute(query.order_by(frames.c.taken_at, frames.c.id, boxes.c.y1, boxes.c.x1, boxes.c.id)))


def in_brief(db: Connection, box_ids: Collection[int]) -> list[BriefBox]:
    """In time order."""
    query = select(*boxes.c["id", "state", "track"], *frames.c["source_id", "time_s"]).join_from(boxes, frames)
    in_order = frames.c.taken_at, frames.c.id, boxes.c.y1, boxes.c.x1, boxes.c.id
    return list(map(BriefBox._make, db.execute(query.where(one_of(boxes.c.id, box_ids)).order_by(*in_order)).all()))


def add_note(db: Connection, box_id: int, reviewer: str, note: str, priority: str) -> None:
    db.execute(person_notes.insert().values(box_id=box_id, reviewer=reviewer, note=note, priority=priority))


def notes(db: Connection, box_ids: Collection[int]) -> dict[int, Row[Any]]:
    """For each of these boxes that has one, the newest note on it or on another box of its track."""
    query = select(person_notes, boxes.c.track).join_from(person_notes, boxes).order_by(person_notes.c.id)
    if not (written := db.execute(query).all()):
        return {}
    on_box, on_track = {row.box_id: row for row in written}, {row.track: row for row in written if row.track}
    asked = db.execute(select(boxes.c.id, boxes.c.track).where(one_of(boxes.c.id, box_ids)))
    return {box_id: note for box_id, track in asked if (note := on_track.get(track) or on_box.get(box_id))}


def noted(db: Connection, box_ids: Collection[int]) -> set[int]:
    """Those on which a note was written."""
    query = select(person_notes.c.box_id).where(one_of(person_notes.c.box_id, box_ids))
    return set(db.scalars(query)) if box_ids else set()


def pass_on_notes(db: Connection, source_id: int) -> None:
    """Before a photo goes, so that the notes on its people stay with their other views."""
    here = select(boxes.c.id).join_from(person_notes, boxes).join(frames)
    here = here.where(frames.c.source_id == source_id, frames.c.time_s.is_(None))
    for box_id, row in notes(db, db.scalars(here).all()).items():
        if row.box_id == box_id and row.track:
            for view in views_of_people.of_tracks(db, [row.track]):
                add_note(db, view.id, row.reviewer, row.note, row.priority)


def confirmers(db: Connection, box_ids: Collection[int]) -> dict[int, list[str]]:
    """For each box, the reviewers whose latest word is that it is a person."""
    result = {}
    for box_id, entries in verdicts.histories(db, box_ids).items():
        opinions = {
            e.reviewer: replay.STATE_AFTER[e.kind] for e in replay.standing(entries) if e.kind in replay.STATE_AFTER
        }
        result[box_id] = [reviewer for reviewer, state in opinions.items() if state == "confirmed"]
    return result


def models(db: Connection, wanted: Filter, also_run_ids: Collection[int]) -> Sequence[Row[str, str]]:
    """Name and hash of the models whose proposals are on show in these frames, and of some other runs."""
    used = runs.c.id.in_(select(frames.c.run_id).where(*wanted.on_frames())) | one_of(runs.c.id, also_run_ids)
    query = select(runs.c.model_name, runs.c.model_sha256).where(used, runs.c.kind == "model")
    return db.execute(query.distinct().order_by(runs.c.model_name)).all()
