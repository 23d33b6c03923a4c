"""Long work that a page hands to the worker, so that a reload or a closed tab loses nothing."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic_core import to_jsonable_python

from base.errors import GpuLost, UserError
from base.logs import log
from storage.errors import NotFound, Unreachable
from storage.queries import tasks
from storage.store import Store
from workflows.tasks import crashes
from workflows.tasks.kinds import KINDS, Kind

MAX_ATTEMPTS = crashes.MAX_ATTEMPTS
REPORT_EVERY_S = 0.5

# Takes the share done, from 0 to 1, and a line for the user.
Report = Callable[[float, str], None]


class _Cancelled(Exception):
    pass


@dataclass(frozen=True)
class Task:
    id: int
    title: str
    state: str
    share: float
    note: str | None
    result: dict[str, Any] | None
    error: str | None


class Running:
    """`folder` is the task's own, and empty at the start. `report` raises once the task has been cancelled."""

    def __init__(self, store: Store, task_id: int, echo: Report | None = None) -> None:
        self._store, self.id, self._echo, self._reported = store, task_id, echo, 0.0
        self.folder = folder_of(store, task_id)

    def report(self, share: float, note: str) -> None:
        """Not from inside a write transaction."""
        if time.monotonic() - self._reported < REPORT_EVERY_S:
            return
        self._reported = time.monotonic()
        with self._store.db.write() as db:
            if not tasks.change_waiting(db, self.id, share=min(max(share, 0), 1), note=note):
                raise _Cancelled
        if self._echo:
            self._echo(share, note)

    def has_reported(self) -> bool:
        """Also in an attempt that crashed."""
        with self._store.db.read() as db:
            return tasks.get(db, self.id).note is not None

    def reset_attempts(self) -> None:
        """For work that has saved progress since the last one, and so will end however often it is stopped."""
        with self._store.db.write() as db:
            tasks.change_waiting(db, self.id, attempts=1)


def folder_of(store: Store, task_id: int) -> Path:
    return store.folder / "results" / str(task_id)


def lock_of(store: Store, task_id: int) -> FileLock:
    """Held by whichever process is doing a task that keeps its folder."""
    folder = folder_of(store, task_id)
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / "lock")


def waiting_kind(store: Store, task_id: int) -> Kind | None:
    """None if the task is no longer waiting."""
    with store.db.read() as db:
        return KINDS[tasks.get(db, task_id).kind] if tasks.is_waiting(db, task_id) else None


def start(store: Store, kind: str, title: str, collection_id: int | None, asked: object) -> int:
    """With several machines, a task that names a path is left to this one."""
    plain = to_jsonable_python(asked)
    machine = store.db.machine if KINDS[kind].tied_to_machine or _names_a_path(plain) else None
    with store.db.write() as db:
        return tasks.create(db, kind=kind, title=title, collection_id=collection_id, asked=plain, machine=machine)


def _names_a_path(asked: object) -> bool:
    if isinstance(asked, dict | list):
        return any(map(_names_a_path, asked.values() if isinstance(asked, dict) else asked))
    return isinstance(asked, str) and Path(asked).is_absolute()


def of_kind(store: Store, kind: str, collection_id: int | None = None) -> list[Task]:
    """Newest first. With a collection, other collections' are left out."""
    with store.db.read() as db:
        rows = [
            row for row in tasks.of_kind(db, kind) if not collection_id or row.collection_id in (collection_id, None)
        ]
    return [Task(row.id, row.title, row.state, row.share, row.note, row.result, row.error) for row in rows]


def file_of(store: Store, task_id: int) -> Path:
    with store.db.read() as db:
        name = (tasks.get(db, task_id).result or {}).get("file")
    if not name or not (path := folder_of(store, task_id) / name).is_file():
        raise NotFound("That has no file to download.")
    return Path(path)


def remove(store: Store, task_id: int) -> None:
    """Cancel a task if it is running, and delete it with its files."""
    with store.db.write() as db:
        tasks.remove(db, task_id)
    sweep(store)


def sweep(store: Store) -> None:
    """Delete the folders of tasks that are gone. One that no task has had, such as 2026, is the user's."""
    numbers = {int(folder.name) for folder in (store.folder / "results").glob("*") if folder.name.isdecimal()}
    with store.db.read() as db:
        last, kept = tasks.last_id(db), tasks.ids(db)
    for task_id in numbers.difference(kept):
        if 0 < task_id <= last:
            shutil.rmtree(folder_of(store, task_id), ignore_errors=True)


def fail(store: Store, task_id: int, error: str) -> None:
    with store.db.write() as db:
        failed = tasks.change_waiting(db, task_id, state="failed", error=error)
    if failed:
        log.info("Task %d failed: %s", task_id, error)
        sweep(store)


def perform(store: Store, task_id: int, echo: Report | None = None) -> None:
    """`echo` gets the task's reports too."""
    with store.db.write() as db:
        if not (task := tasks.begin(db, task_id)):
            return
    if cause := crashes.cause(task.attempts):
        fail(store, task_id, f"Given up, because {cause}.")
        return
    log.info("Task %d began: %s of %r, attempt %d", task_id, task.kind, task.title, task.attempts)
    kind, running = KINDS[task.kind], Running(store, task_id, echo)
    try:
        if not kind.keeps_folder:
            # With several workers each has a folder, so one that wakes after being given up spoils only its own.
            running.folder /= store.db.worker or ""
            shutil.rmtree(running.folder, ignore_errors=True)
        running.folder.mkdir(parents=True, exist_ok=True)
        result = import_module(kind.module).run_task(store, task.asked, running)
    except _Cancelled:
        log.info("Task %d was cancelled", task_id)
    except Unreachable:
        raise
    except (UserError, OSError) as error:
        if isinstance(error, GpuLost) and kind.queue:
            raise
        fail(store, task_id, str(error))
    else:
        if "file" in result:
            result["file"] = (running.folder / result["file"]).relative_to(folder_of(store, task_id)).as_posix()
        log.info("Task %d is done", task_id)
        with store.db.write() as db:
            tasks.change_waiting(db, task_id, state="done", result=to_jsonable_python(result))
        if running.folder != folder_of(store, task_id):
            for abandoned in set(running.folder.parent.glob("*")) - {running.folder}:
                shutil.rmtree(abandoned, ignore_errors=True)
    sweep(store)
