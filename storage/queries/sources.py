"""Collections, and the sources and frames in them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, Select, Table, select, update

from storage.errors import NotFound, StorageError
from storage.media import Staged
from storage.schema import (
    captures,
    collections,
    frames,
    memberships,
    one_of,
    source_names,
    sources,
)
from storage.schema.backlog import deletions
from storage.schema.rows import FrameRow, SourceRow

Purpose = Literal["people", "labels"]
# Sources whose rows are on their way out. A query that is not confined to a collection must leave them out.
DELETED = select(deletions.c.source_id).correlate(None)


def ensure_row(db: Connection, table: Table, **values: Any) -> Row[Any]:
    """The row with these values, inserted if there is none. Needs the write lock."""
    found = db.execute(select(table).filter_by(**values)).first()
    return found or db.execute(table.insert().values(values).returning(table)).one()


def ensure_collection(db: Connection, name: str) -> int:
    return ensure_row(db, collections, name=name).id


def collection_names(db: Connection) -> dict[int, str]:
    """Newest first."""
    return dict(db.execute(select(collections.c.id, collections.c.name).order_by(collections.c.id.desc())).all())


def collections_holding(db: Connection, frame_id: int) -> list[str]:
    query = select(collections.c.name).join(memberships).join(frames, frames.c.source_id == memberships.c.source_id)
    return list(db.scalars(query.where(frames.c.id == frame_id)))


def rename_collection(db: Connection, collection_id: int, name: str) -> None:
    if db.scalar(select(collections.c.id).where(collections.c.name == name, collections.c.id != collection_id)):
        raise StorageError("Another collection has that name.")
    db.execute(update(collections).where(collections.c.id == collection_id).values(name=name))


def purpose_of(db: Connection, collection_id: int | None) -> Purpose:
    """All footage together is for making labels only if each collection is."""
    query = select(collections.c.purpose)
    found = set(db.scalars(query.filter_by(id=collection_id) if collection_id else query))
    return "labels" if found == {"labels"} else "people"


def set_purpose(db: Connection, collection_id: int, purpose: Purpose) -> None:
    db.execute(update(collections).filter_by(id=collection_id).values(purpose=purpose))


def members(collection_id: int) -> Select[Any]:
    return select(memberships.c.source_id).where(memberships.c.collection_id == collection_id)


def source_by_hash(db: Connection, sha256: str) -> int | None:
    return db.scalar(select(sources.c.id).where(sources.c.sha256 == sha256))


def hash_of(db: Connection, source_id: int) -> str:
    if found := db.scalar(select(sources.c.sha256).where(sources.c.id == source_id, sources.c.id.not_in(DELETED))):
        return str(found)
    raise NotFound("That footage has been deleted.")


def add_source(db: Connection, size_wh: tuple[int, int], capture: str, **values: Any) -> int:
    capture_id = ensure_row(db, captures, name=capture).id
    insert = sources.insert().values(width=size_wh[0], height=size_wh[1], capture_id=capture_id, **values)
    return db.execute(insert.returning(sources.c.id)).scalar_one()


def add_photo(
    db: Connection, file: Staged, name: str, format: str, size_wh: tuple[int, int], taken_at: datetime, capture: str
) -> int:
    """Store a photo and its one frame. Returns the source's id."""
    source_id = add_source(db, size_wh, capture, sha256=file.sha256, name=name, format=format, bytes=file.bytes)
    db.execute(frames.insert().values(source_id=source_id, taken_at=taken_at))
    return source_id


def join_collection(db: Connection, source_id: int, collection_id: int, name: str) -> None:
    ensure_row(db, memberships, collection_id=collection_id, source_id=source_id)
    ensure_row(db, source_names, source_id=source_id, name=name)


def rename_source(db: Connection, source_id: int, name: str) -> None:
    db.execute(update(sources).where(sources.c.id == source_id).values(name=name))


def _listed(collection_id: int | None) -> Select[Any]:
    query = select(sources).where(sources.c.id.not_in(DELETED)).order_by(sources.c.name, sources.c.id)
    return query.where(sources.c.id.in_(members(collection_id))) if collection_id else query


def list_sources(db: Connection, collection_id: int | None) -> Sequence[SourceRow]:
    return db.execute(_listed(collection_id)).all()


def names(db: Connection, collection_id: int | None) -> dict[int, str]:
    """In the order of `list_sources`."""
    return dict(db.execute(_listed(collection_id).with_only_columns(*sources.c["id", "name"])).all())


def select_frames() -> Select[Any]:
    """Frames, each with its source's kind, name, hash and size."""
    query = select(frames, *sources.c["kind", "name", "sha256", "width", "height"]).join_from(frames, sources)
    return query.where(sources.c.id.not_in(DELETED))


def frame(db: Connection, frame_id: int) -> FrameRow:
    if found := db.execute(select_frames().where(frames.c.id == frame_id)).first():
        return found
    raise NotFound("That footage has been deleted.")


def frames_by_id(db: Connection, frame_ids: Collection[int]) -> dict[int, FrameRow]:
    return {row.id: row for row in db.execute(select_frames().where(one_of(frames.c.id, frame_ids)))}


def frame_of(db: Connection, source_id: int) -> FrameRow:
    """A photo's one frame."""
    return db.execute(select_frames().where(frames.c.source_id == source_id)).one()
