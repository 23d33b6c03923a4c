"""What the people on cards wear."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, false, select, true

from storage.queries.boxes.tracks import select_boxes
from storage.queries.filters import Filter
from storage.schema import boxes, one_of
from storage.schema.rows import FootageBoxRow
from storage.schema.summaries import clothing


def described(db: Connection, box_ids: Collection[int]) -> set[int]:
    """Those of these boxes. Reading their whole range is quicker than naming tens of thousands."""
    between = clothing.c.box_id.between(min(box_ids, default=0), max(box_ids, default=0))
    return set(db.scalars(select(clothing.c.box_id).where(between)).all()).intersection(box_ids)


def descriptions(db: Connection, box_ids: Collection[int], wanted: Filter) -> Sequence[Any]:
    """The id, track, state, score and description of each box that has the wanted colours."""
    query = select(*boxes.c["id", "track", "state", "score"], clothing.c.description).join_from(clothing, boxes)
    return db.execute(query.where(one_of(clothing.c.box_id, box_ids), *wanted.on_clothing())).all()


def boxes_along(db: Connection, track: int, limit: int) -> Sequence[FootageBoxRow]:
    """The first of a track's boxes, in order."""
    inside = boxes.c.track == track, boxes.c.shown == true()
    first = select(boxes.c.id).where(*inside).order_by(boxes.c.frame_id + 0).limit(limit).correlate(None)
    query = select_boxes().where(boxes.c.id.in_(first), boxes.c.part == false())
    return db.execute(query.order_by(boxes.c.frame_id + 0)).all()


def add(db: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Those whose boxes have gone or changed track meanwhile are dropped, and so are their tracks' former leads."""
    ids = [row["box_id"] for row in rows]
    now = set(map(tuple, db.execute(select(*boxes.c["id", "track"]).where(one_of(boxes.c.id, ids)))))
    is_lead = select(boxes.c.lead).where(boxes.c.id == clothing.c.box_id).scalar_subquery() == true()
    former = one_of(clothing.c.track, {row["track"] for row in rows} - {None}) & ~is_lead
    db.execute(delete(clothing).where(one_of(clothing.c.box_id, ids) | former))
    if rows := [row for row in rows if (row["box_id"], row["track"]) in now]:
        db.execute(clothing.insert(), rows)
