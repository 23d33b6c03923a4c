"""Kept models, and which model each collection uses."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, String, cast, delete, exists, select

from storage.errors import NotFound
from storage.schema import frames, job_files, jobs, runs
from storage.schema.models import model_changes, model_choices, model_pictures, models
from storage.schema.rows import ModelRow

# Ends the stem of a learned model. No other stem has an underscore.
LEARNED = "_learned"
_NAME = (models.c.stem + "-" + cast(models.c.id, String)).label("name")


def is_learned(name: str) -> bool:
    """Whether a collection learned it from verdicts."""
    return name.rpartition("-")[0].endswith(LEARNED)


def _select() -> Select[Any]:
    return select(models, _NAME)


def add(db: Connection, stem: str, sha256: str, record: dict[str, Any] | None) -> ModelRow:
    insert = models.insert().values(stem=stem, sha256=sha256, record=record)
    return get(db, db.execute(insert.returning(models.c.id)).scalar_one())


def get(db: Connection, model_id: int) -> ModelRow:
    if found := db.execute(_select().where(models.c.id == model_id)).first():
        return found
    raise NotFound("That model has been deleted.")


def with_hash(db: Connection, sha256: str) -> ModelRow | None:
    return db.execute(_select().where(models.c.sha256 == sha256)).first()


def listed(db: Connection) -> Sequence[ModelRow]:
    """Newest first."""
    return db.execute(_select().order_by(models.c.id.desc())).all()


def names(db: Connection) -> list[str]:
    return list(db.scalars(select(_NAME)))


def remove(db: Connection, model_id: int) -> None:
    db.execute(delete(model_choices).filter_by(model=get(db, model_id).name))
    db.execute(delete(models).filter_by(id=model_id))


def is_detecting(db: Connection, name: str) -> bool:
    waiting = exists().where(jobs.c.model_name == name, job_files.c.job_id == jobs.c.id, job_files.c.state == "waiting")
    return db.execute(select(waiting)).scalar_one()


def add_pictures(db: Connection, model_id: int, keys: Iterable[str]) -> None:
    if rows := [{"model_id": model_id, "key": key} for key in keys]:
        db.execute(model_pictures.insert(), rows)


def pictures_seen_by(db: Connection, sha256: str) -> set[str]:
    return set(db.scalars(select(model_pictures.c.key).join(models).where(models.c.sha256 == sha256)))


def add_changes(db: Connection, model_id: int, rows: Sequence[dict[str, Any]]) -> None:
    """Less those of frames that have been deleted meanwhile."""
    for row in rows:
        if not row["frame_id"] or db.scalar(select(frames.c.id).filter_by(id=row["frame_id"])):
            db.execute(model_changes.insert().values(model_id=model_id, **row))


def changes(db: Connection, model_id: int) -> Sequence[Row[Any]]:
    return db.execute(select(model_changes).filter_by(model_id=model_id).order_by(model_changes.c.id)).all()


def choices(db: Connection) -> dict[int | None, list[Row[Any]]]:
    """The choices made for each collection, and under None for the default. Oldest first."""
    found: dict[int | None, list[Row[Any]]] = {}
    for row in db.execute(select(model_choices).order_by(model_choices.c.id)):
        found.setdefault(row.collection_id, []).append(row)
    return found


def add_choice(db: Connection, collection_id: int | None, name: str) -> None:
    db.execute(model_choices.insert().values(collection_id=collection_id, model=name))


def drop_choice(db: Connection, choice_id: int) -> None:
    db.execute(delete(model_choices).filter_by(id=choice_id))


def latest_model(db: Connection, collection_id: int) -> str | None:
    """The hash of the model that last went over any of its files."""
    query = select(runs.c.model_sha256).select_from(job_files.join(jobs).join(runs))
    return db.scalar(query.where(jobs.c.collection_id == collection_id).order_by(job_files.c.id.desc()).limit(1))
