"""How far each run has gone through each recording."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select, update

from storage.errors import NotFound
from storage.schema import stretches
from storage.schema.rows import StretchRow


def ensure(db: Connection, source_id: int, run_id: int, start_s: float, end_s: float | None = None) -> StretchRow:
    key = {"source_id": source_id, "run_id": run_id, "start_s": start_s, "end_s": end_s}
    insert = stretches.insert().values(reached_s=start_s, **key).returning(stretches)
    return db.execute(select(stretches).filter_by(**key)).first() or db.execute(insert).one()


def get(db: Connection, stretch_id: int) -> StretchRow:
    if found := db.execute(select(stretches).filter_by(id=stretch_id)).first():
        return found
    raise NotFound("That recording has been deleted.")


def change(db: Connection, stretch_id: int, **values: Any) -> None:
    db.execute(update(stretches).filter_by(id=stretch_id).values(values))


def of_sources(db: Connection, source_ids: Collection[int]) -> Sequence[Row[Any]]:
    query = select(*stretches.c["source_id", "start_s", "reached_s", "broke_off_s"])
    return db.execute(query.where(stretches.c.source_id.in_(source_ids)).order_by(stretches.c.start_s)).all()


def of_source(db: Connection, source_id: int) -> Sequence[StretchRow]:
    return db.execute(select(stretches).filter_by(source_id=source_id).order_by(stretches.c.id)).all()
