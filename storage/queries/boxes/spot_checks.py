"""Randomly drawn cells of a collection's photos, and how many people were confirmed in each."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, Row, cast, delete, func, select, update

from storage.queries.filters import Filter
from storage.schema import CORNERS, Corners, boxes, frames, sources, spot_cells, spot_checks

_CENTRE = (boxes.c.x1 + boxes.c.x2) / 2, (boxes.c.y1 + boxes.c.y2) / 2


def population(db: Connection, collection_id: int) -> Sequence[Row[Any]]:
    query = select(frames.c.id, *sources.c["width", "height"]).join_from(frames, sources)
    return db.execute(query.where(*Filter(collection_id, photos_only=True).on_frames()).order_by(frames.c.id)).all()


def centres(db: Connection, collection_id: int) -> Iterable[Row[Any]]:
    """Each box's frame, x, y, size and id, and whether it is confirmed and whether waiting."""
    photos = select(frames.c.id).where(*Filter(collection_id, photos_only=True).on_frames())
    # `+ 0` keeps SQLite on the index by frame, which reads the rows in the order that they lie.
    shown = boxes.c.frame_id.in_(photos), cast(boxes.c.shown, Integer) + 0 == 1
    states = boxes.c.state == "confirmed", boxes.c.state == "waiting"
    return db.execute(select(boxes.c.frame_id, *_CENTRE, *boxes.c["size", "id"], *states).where(*shown))


def extent(db: Connection, collection_id: int) -> tuple[int, int | None]:
    """How many photos the collection has, and the newest one's id."""
    count, last = db.execute(
        select(func.count(), func.max(frames.c.id)).where(*Filter(collection_id, photos_only=True).on_frames())
    ).one()
    return count, last


def confirmed(db: Connection, collection_id: int, last_frame_id: int) -> int:
    people = Filter(collection_id, verdict="confirmed", photos_only=True).on_both()
    return db.execute(select(func.count()).where(*people, boxes.c.frame_id + 0 <= last_frame_id)).scalar_one()


def _confirmed_inside() -> ColumnElement[int]:
    """A person belongs to the one cell that holds their centre."""
    x, y = _CENTRE
    cell = spot_cells.c
    inside = boxes.c.frame_id == cell.frame_id, x >= cell.x1, x < cell.x2, y >= cell.y1, y < cell.y2
    return select(func.count()).where(*Filter(verdict="confirmed").on_boxes(), *inside).scalar_subquery()


def start(
    db: Connection, collection_id: int, drawn: Sequence[tuple[int, Corners, float, float]], **counts: int
) -> None:
    """Replace the collection's check. Each cell is a frame id, corners, weight and reach, in the order drawn."""
    db.execute(delete(spot_checks).filter_by(collection_id=collection_id))
    created = spot_checks.insert().values(collection_id=collection_id, **counts).returning(spot_checks.c.id)
    check_id = db.execute(created).scalar_one()
    rows = [
        dict(zip(CORNERS, xyxy, strict=True), frame_id=frame_id, weight=weight, reach=reach)
        for frame_id, xyxy, weight, reach in drawn
    ]
    db.execute(spot_cells.insert().values(check_id=check_id, confirmed=0), rows)
    db.execute(update(spot_cells).filter_by(check_id=check_id).values(confirmed=_confirmed_inside()))


def latest(db: Connection, collection_id: int) -> Row[Any] | None:
    return db.execute(select(spot_checks).filter_by(collection_id=collection_id)).first()


def cells(db: Connection, check_id: int) -> Sequence[Row[Any]]:
    """In the order drawn. `found` is the people confirmed there since the check began."""
    found = (_confirmed_inside() - spot_cells.c.confirmed).label("found")
    return db.execute(select(spot_cells, found).filter_by(check_id=check_id).order_by(spot_cells.c.id)).all()


def mark_checked(db: Connection, cell_id: int) -> None:
    db.execute(update(spot_cells).where(spot_cells.c.id == cell_id).values(checked=True))
