"""Long work other than detection."""

import os
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, select, text, update

from storage.errors import NotFound
from storage.queries.jobs import after_crash, process_name
from storage.schema import tasks
from storage.schema.rows import TaskRow

WAITING = tasks.c.state == "waiting"
# The worker does the first kind. The second is left to the command that began it.
TRAINING, COMMAND_TRAINING = "train", "train command"
_TRAINS = tasks.c.kind.in_([TRAINING, COMMAND_TRAINING])
STUDY, COMMAND_STUDY = "study", "study command"
_STUDIES = tasks.c.kind.in_([STUDY, COMMAND_STUDY])
COMPARISON = "compare"
# A round of learning from verdicts, and the search with the model that it gave.
LEARNING, SEARCH = "learn", "search again"
NOT_IN_BACKUP = "Unfinished when the backup was made. Start it again."
FOOTAGE_DELETED = "Stopped, because some of its footage was deleted."


def create(db: Connection, **values: Any) -> int:
    return db.execute(tasks.insert().values(values).returning(tasks.c.id)).scalar_one()


def get(db: Connection, task_id: int) -> TaskRow:
    if found := db.execute(select(tasks).filter_by(id=task_id)).first():
        return found
    raise NotFound("That has been removed.")


def of_kind(db: Connection, kind: str) -> Sequence[TaskRow]:
    """Newest first."""
    return db.execute(select(tasks).filter_by(kind=kind).order_by(tasks.c.id.desc())).all()


def ids(db: Connection) -> list[int]:
    """Of those that keep their folders: all but the failed. A failed training or study keeps its own, to go on from."""
    goes_on = _STUDIES | (_TRAINS & (tasks.c.error != FOOTAGE_DELETED))
    return list(db.scalars(select(tasks.c.id).where((tasks.c.state != "failed") | goes_on)))


def resume(db: Connection, task_id: int, kind: str) -> None:
    """Have a stopped task wait again, for whoever does this `kind`."""
    values = {"state": "waiting", "kind": kind, "attempts": 0, "error": None}
    db.execute(update(tasks).where(tasks.c.id == task_id, tasks.c.state != "done").values(values))


def last_id(db: Connection) -> int:
    """The highest that any task has had, though it be removed."""
    if db.dialect.name == "sqlite":
        return db.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = 'tasks'")) or 0
    return db.scalar(text("SELECT last_value FROM tasks_id_seq WHERE is_called")) or 0


def waiting(db: Connection, kinds: Collection[str]) -> Sequence[Row[Any]]:
    """Id, kind and machine, oldest first."""
    query = select(*tasks.c["id", "kind", "machine"]).where(WAITING, tasks.c.kind.in_(kinds))
    return db.execute(query.order_by(tasks.c.id)).all()


def is_waiting(db: Connection, task_id: int) -> bool:
    return db.scalar(select(tasks.c.id).where(tasks.c.id == task_id, WAITING)) is not None


def trainings(db: Connection) -> Sequence[TaskRow]:
    """Newest first."""
    return db.execute(select(tasks).where(_TRAINS).order_by(tasks.c.id.desc())).all()


def studies(db: Connection) -> Sequence[TaskRow]:
    """Newest first."""
    return db.execute(select(tasks).where(_STUDIES).order_by(tasks.c.id.desc())).all()


def change_waiting(db: Connection, task_id: int, **values: Any) -> TaskRow | None:
    """The task as changed, or None if it is no longer waiting."""
    return db.execute(update(tasks).where(tasks.c.id == task_id, WAITING).values(values).returning(tasks)).first()


def begin(db: Connection, task_id: int) -> TaskRow | None:
    return change_waiting(db, task_id, attempts=tasks.c.attempts + 1, begun_by=process_name(os.getpid()))


def blame(db: Connection, process: str, cost: int, most: int) -> None:
    """For a crash of the process that was doing them."""
    query = update(tasks).where(WAITING, tasks.c.begun_by == process)
    db.execute(query.values(attempts=after_crash(tasks.c.attempts, cost, most), begun_by=None))


def reset_attempts(db: Connection) -> None:
    db.execute(update(tasks).where(WAITING).values(attempts=0))


def remove(db: Connection, task_id: int) -> None:
    db.execute(delete(tasks).filter_by(id=task_id))


def stop(db: Connection, task_id: int) -> None:
    """For good, since footage that it uses has been deleted."""
    query = update(tasks).where(tasks.c.id == task_id, tasks.c.state != "done")
    db.execute(query.values(state="failed", error=FOOTAGE_DELETED))
