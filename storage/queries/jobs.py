"""Jobs and their files. A file is `waiting`, then `done`, `known`, `refused`, `failed` or `cancelled`.

A background job's files are `deferred` in place of `waiting`. No queue takes them, and nobody waits for them.
"""

import os
import socket
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, case, delete, exists, func, select, update

from storage.errors import NotFound
from storage.schema import collections, job_files, jobs, now, sidecars
from storage.schema.rows import JobFileRow, JobRow

WAITING = job_files.c.state == "waiting"
DEFERRED = job_files.c.state == "deferred"
_UNFINISHED = job_files.c.state.in_(["waiting", "deferred"])


def create(db: Connection, **values: Any) -> int:
    return db.execute(jobs.insert().values(values).returning(jobs.c.id)).scalar_one()


def get(db: Connection, job_id: int) -> JobRow:
    query = select(jobs, collections.c.name.label("collection")).join_from(jobs, collections)
    if found := db.execute(query.where(jobs.c.id == job_id)).first():
        return found
    raise NotFound("That job's collection has been deleted.")


def change(db: Connection, job_id: int, **values: Any) -> None:
    db.execute(update(jobs).where(jobs.c.id == job_id).values(values))


def recent(db: Connection, count: int) -> list[int]:
    """The latest jobs that have files, and every unfinished one. Newest first."""
    latest = select(jobs.c.id).where(exists().where(job_files.c.job_id == jobs.c.id)).order_by(jobs.c.id.desc())
    latest = latest.filter_by(background=False)
    ids = {*db.scalars(latest.limit(count)), *db.scalars(select(job_files.c.job_id).where(WAITING).distinct())}
    return sorted(ids, reverse=True)


def add_files(db: Connection, job_id: int, files: Iterable[tuple[str, Path]], machine: str | None = None) -> None:
    """A relative path is in the data folder. Any other is on this `machine`, where there are several."""
    rows = [
        {"job_id": job_id, "name": name, "path": os.fsencode(path), "machine": machine if path.is_absolute() else None}
        for name, path in files
    ]
    if rows:
        db.execute(job_files.insert(), rows)


def add_recordings(db: Connection, job_id: int, named: Iterable[tuple[str, int]]) -> None:
    """Videos that are stored already, as (name, source id)."""
    if rows := [{"name": name, "source_id": source_id} for name, source_id in named]:
        db.execute(job_files.insert().values(job_id=job_id, path=b""), rows)


def add_sidecar(db: Connection, job_id: int, stem: str, content: bytes) -> None:
    db.execute(delete(sidecars).filter_by(job_id=job_id, stem=stem))
    db.execute(sidecars.insert().values(job_id=job_id, stem=stem, content=content))


def sidecar(db: Connection, job_id: int, stem: str) -> bytes | None:
    return db.scalar(select(sidecars.c.content).filter_by(job_id=job_id, stem=stem))


def add_refusals(db: Connection, job_id: int, refused: Iterable[tuple[str, str]]) -> None:
    if rows := [{"name": name, "cause": cause} for name, cause in refused]:
        db.execute(job_files.insert().values(job_id=job_id, path=b"", state="refused", finished_at=now()), rows)


def path_of(file: JobFileRow, data_folder: Path) -> Path:
    return data_folder / os.fsdecode(file.path)


def waiting(db: Connection, limit: int | None = None) -> Sequence[JobFileRow]:
    return db.execute(select(job_files).where(WAITING).order_by(job_files.c.id).limit(limit)).all()


def next_files(db: Connection, machine: str | None, limit: int) -> list[int]:
    """Of those that are on one machine or, without one, that any worker can read."""
    query = select(job_files.c.id).where(WAITING, job_files.c.machine == machine)
    return list(db.scalars(query.order_by(job_files.c.id).limit(limit)))


def waiting_file(db: Connection, file_id: int) -> JobFileRow | None:
    return db.execute(select(job_files).where(job_files.c.id == file_id, _UNFINISHED)).first()


def count_waiting(db: Connection, collection_id: int | None) -> int:
    query = select(func.count()).select_from(job_files.join(jobs)).where(WAITING)
    return db.execute(query.where(jobs.c.collection_id == collection_id) if collection_id else query).scalar_one()


def attempts(db: Connection, file_id: int) -> int:
    return db.scalar(select(job_files.c.attempts).filter_by(id=file_id)) or 0


def process_name(process_id: int) -> str:
    return f"{socket.gethostname()} {process_id}"


def begin_file(db: Connection, file_id: int) -> JobFileRow | None:
    return change_file(db, file_id, attempts=job_files.c.attempts + 1, begun_by=process_name(os.getpid()))


def after_crash(attempts: ColumnElement[int], cost: int, most: int) -> ColumnElement[int]:
    """The last of the `most` attempts is never skipped."""
    return case((attempts.between(most - cost, most - 1), most - 1), else_=attempts + cost)


def blame(db: Connection, process: str, cost: int, most: int) -> bool:
    """For a crash of the process that was reading them. False if it had no file."""
    query = update(job_files).where(_UNFINISHED, job_files.c.begun_by == process)
    return bool(
        db.execute(query.values(attempts=after_crash(job_files.c.attempts, cost, most), begun_by=None)).rowcount
    )


def reset_attempts(db: Connection) -> None:
    """The worker was stopped on purpose, so no file is to blame."""
    db.execute(update(job_files).where(_UNFINISHED, job_files.c.attempts > 0).values(attempts=0))


def note_unfinished(db: Connection, note: str) -> None:
    db.execute(update(jobs).where(jobs.c.id.in_(select(job_files.c.job_id).where(WAITING))).values(note=note))


def is_waiting(db: Connection, file_id: int) -> bool:
    """Whether to go on with it. A deferred file gives way to any that is waiting."""
    state = db.scalar(select(job_files.c.state).filter_by(id=file_id))
    return state == "waiting" or (state == "deferred" and not waiting(db, 1))


def change_file(db: Connection, file_id: int, **values: Any) -> JobFileRow | None:
    """The file as changed, or None if it is no longer waiting."""
    query = update(job_files).where(job_files.c.id == file_id, _UNFINISHED)
    return db.execute(query.values(values).returning(job_files)).first()


def finish_file(db: Connection, file_id: int, state: str, **values: Any) -> JobFileRow | None:
    return change_file(db, file_id, state=state, finished_at=now(), **values)


def under_way(db: Connection, job_id: int) -> Sequence[JobFileRow]:
    """The videos that are partly done."""
    return db.execute(select(job_files).where(job_files.c.job_id == job_id, WAITING, job_files.c.share > 0)).all()


def cancel(db: Connection, job_id: int) -> Sequence[JobFileRow]:
    """Returns the files that were still waiting."""
    change(db, job_id, cancelled=True)
    query = update(job_files).where(job_files.c.job_id == job_id, _UNFINISHED).values(state="cancelled")
    return db.execute(query.returning(job_files)).all()


def cancel_of_collection(
    db: Connection, collection_id: int, only: tuple[int, Path] | None = None
) -> Sequence[Row[Any]]:
    """Returns the paths of the files that were waiting. `only` is one source's id, and its path in the store."""
    query = update(job_files).where(
        _UNFINISHED, job_files.c.job_id.in_(select(jobs.c.id).filter_by(collection_id=collection_id))
    )
    if only:
        query = query.where((job_files.c.source_id == only[0]) | (job_files.c.path == os.fsencode(only[1])))
    return db.execute(query.values(state="cancelled").returning(job_files.c.path)).all()


def tally(db: Connection, job_id: int) -> dict[str, int]:
    query = select(job_files.c.state, func.count()).filter_by(job_id=job_id).group_by(job_files.c.state)
    return dict(db.execute(query).all())


def files(db: Connection, job_id: int, *states: str) -> Sequence[Row[Any]]:
    query = select(job_files).where(job_files.c.job_id == job_id, job_files.c.state.in_(states))
    return db.execute(query.order_by(job_files.c.id)).all()


def problems(db: Connection, job_id: int) -> list[tuple[str, str]]:
    """(name, cause) of files that were refused, or read only in part, in the order that it happened."""
    query = select(job_files.c.name, job_files.c.cause).filter_by(job_id=job_id).where(job_files.c.cause.is_not(None))
    return [(name, cause) for name, cause in db.execute(query.order_by(job_files.c.finished_at, job_files.c.id))]


def notes(db: Connection, job_id: int) -> list[tuple[str, str]]:
    """(name, note) of files that lack something, in the order that they were finished."""
    query = select(job_files.c.name, job_files.c.note).filter_by(job_id=job_id).where(job_files.c.note.is_not(None))
    return [(name, note) for name, note in db.execute(query.order_by(job_files.c.finished_at, job_files.c.id))]


def finish_times(db: Connection, job_id: int, count: int) -> Sequence[datetime]:
    """When the last few files were analysed, latest first."""
    query = select(job_files.c.finished_at).filter_by(job_id=job_id, state="done")
    return db.scalars(query.order_by(job_files.c.finished_at.desc()).limit(count)).all()


def waiting_ahead(db: Connection, job_id: int) -> bool:
    first = waiting(db, 1)
    return bool(first) and first[0].job_id != job_id
