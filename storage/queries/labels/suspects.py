"""The labelled photos of a collection, and the suspects that an audit found in them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from sqlalchemy import Connection, Row, Select, delete, func, or_, select

from storage.queries.boxes import replay
from storage.queries.filters import Filter
from storage.schema import CORNERS, boxes, captures, frames, one_of, sources, verdicts
from storage.schema.audit import audits, suspects
from storage.schema.labels import labelled_pictures
from storage.schema.rows import HasCorners, VerdictRow


class SuspectRow(HasCorners, Protocol):
    """With its box's state as it stands, and its photo's `name`."""

    id: int
    kind: str
    score: float
    capture: str
    box_id: int
    other_id: int | None
    frame_id: int
    state: str
    loose: bool
    moved: bool
    name: str


def _latest_pictures(collection_id: int) -> Select[Any]:
    photos = select(frames.c.id).where(*Filter(collection_id, photos_only=True).on_frames())
    latest = select(func.max(labelled_pictures.c.id).label("id")).where(labelled_pictures.c.frame_id.in_(photos))
    return latest.group_by(labelled_pictures.c.frame_id)


def labelled_photos(db: Connection, collection_id: int) -> Sequence[Row[Any]]:
    """By capture: the one that the label file names, or else the photo's own."""
    capture = func.coalesce(func.nullif(labelled_pictures.c.capture, ""), captures.c.name).label("capture")
    query: Select[Any] = select(
        *labelled_pictures.c["id", "frame_id"], frames.c.source_id, *sources.c["name", "sha256"], capture
    )
    query = query.join_from(labelled_pictures, frames).join(sources).join(captures)
    latest = labelled_pictures.c.id.in_(_latest_pictures(collection_id))
    return db.execute(query.where(latest).order_by(capture, frames.c.id)).all()


def last_picture_id(db: Connection, collection_id: int) -> int | None:
    """None where no photo has imported labels."""
    return db.scalar(select(func.max(_latest_pictures(collection_id).subquery().c.id)))


def audit_of(db: Connection, collection_id: int) -> Row[Any] | None:
    return db.execute(select(audits).filter_by(collection_id=collection_id)).first()


def boxes_among(db: Connection, box_ids: Collection[int]) -> set[int]:
    """Those that an audit asks about."""
    return set(db.scalars(select(suspects.c.box_id).where(one_of(suspects.c.box_id, box_ids))))


def replace(
    db: Connection, collection_id: int, found: Sequence[Mapping[str, Any]], keep: Collection[int], **audit: Any
) -> None:
    """Store an audit in place of the last one, of whose suspects those on the `keep` boxes stay."""
    db.execute(delete(audits).filter_by(collection_id=collection_id))
    db.execute(audits.insert().values(collection_id=collection_id, **audit))
    db.execute(delete(suspects).filter_by(collection_id=collection_id).where(~one_of(suspects.c.box_id, keep)))
    if found:
        db.execute(suspects.insert().values(collection_id=collection_id), found)


def standing_verdicts(db: Connection, collection_id: int, except_actions: str) -> dict[int, list[VerdictRow]]:
    """By box, for the collection's photos, without actions whose id begins with `except_actions`."""
    photos = select(frames.c.id).where(*Filter(collection_id, photos_only=True).on_frames())
    query = select(*verdicts.c["box_id", "action_id", "kind", "value"]).where(verdicts.c.frame_id.in_(photos))
    histories = defaultdict(list)
    for entry in db.execute(query.where(~verdicts.c.action_id.startswith(except_actions)).order_by(verdicts.c.id)):
        histories[entry.box_id].append(entry)
    return {box_id: replay.standing(entries) for box_id, entries in histories.items() if box_id}


def _select(collection_id: int) -> Select[Any]:
    moved = or_(*(func.abs(boxes.c[corner] - suspects.c[corner]) > 0.05 for corner in CORNERS))
    query = select(suspects, *boxes.c["frame_id", "state", "loose"], moved.label("moved"), sources.c.name)
    query = query.join_from(suspects, boxes, boxes.c.id == suspects.c.box_id).join(frames).join(sources)
    return query.where(suspects.c.collection_id == collection_id, *Filter(collection_id).on_frames())


def listed(
    db: Connection, collection_id: int, kind: str | None = None, skip: Collection[int] = (), limit: int | None = None
) -> Sequence[SuspectRow]:
    """Most suspect first, less those on the `skip` boxes."""
    query = _select(collection_id).where(~one_of(suspects.c.box_id, skip))
    if kind:
        query = query.where(suspects.c.kind == kind)
    return db.execute(query.order_by(suspects.c.score.desc(), suspects.c.id).limit(limit)).all()
