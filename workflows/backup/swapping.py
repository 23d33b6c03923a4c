"""Put a restored data folder in the place of the present one, which moves into a folder of its own."""

import os
from pathlib import Path

from filelock import FileLock, Timeout

from base.errors import BadRequest
from base.files import move
from storage import snapshots
from storage.store import DATABASE, PAIRING, URL_VARIABLE, WORKER_LOCK, Store
from workflows.backup.contents import FOLDERS

_JOURNALS = ("", "-wal", "-shm")
_DATA = (*(DATABASE + suffix for suffix in _JOURNALS), *FOLDERS)
# These refer to the old rows. Anything else in the folder is not tinyspot's to move.
_BY_PRODUCTS = (*(f"jobs.sqlite{suffix}" for suffix in _JOURNALS), PAIRING, "cache", "incoming", "live")


def require_free(folder: Path, replace: bool) -> None:
    place = str(folder)
    holds_data = any((folder / name).exists() for name in _DATA)
    in_use = _has_worker(folder) or ((folder / DATABASE).exists() and snapshots.is_open_elsewhere(folder / DATABASE))
    if url := os.environ.get(URL_VARIABLE):
        from storage.backends import server_restore  # Imported here: the driver takes a tenth of a second.

        has_tables, has_clients = server_restore.state(url)
        place, holds_data, in_use = f"{folder} or its database", holds_data or has_tables, in_use or has_clients
    elif (folder / PAIRING).exists():
        raise BadRequest(f"{folder} has its database in PostgreSQL. Set {URL_VARIABLE}, or name another folder.")
    if in_use:
        raise BadRequest(f"{place} is in use. Stop the app, its workers and every other command first.")
    if holds_data and not replace:
        raise BadRequest(
            f"{place} holds data already. Name a new folder in TINYSPOT_DATA, or add --replace to set the data aside."
        )


def _has_worker(folder: Path) -> bool:
    """A damaged database cannot say who has it open."""
    if not (lock := folder / WORKER_LOCK).exists():
        return False
    try:
        with FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True


def swap_in(stage: Path, folder: Path, aside: Path) -> Path | None:
    """Returns `aside`, if there was anything to put there."""
    folder.chmod(0o700)
    if url := os.environ.get(URL_VARIABLE):
        from storage.backends import server_restore

        # A SQLite file beside a PostgreSQL database is from before the move there, and keeps its name.
        name = "postgresql.sqlite" if (folder / DATABASE).exists() else DATABASE
        with server_restore.filling(url, stage / DATABASE, aside / name):
            _move(stage, folder, aside, FOLDERS)
        Store(folder)  # Pairs the two.
    else:
        # The database comes last, and whoever starts meanwhile waits for this lock.
        with FileLock((folder / DATABASE).with_suffix(".lock")):
            _move(stage, folder, aside, (*FOLDERS, DATABASE))
    return aside if aside.exists() else None


def _move(stage: Path, folder: Path, aside: Path, names: tuple[str, ...]) -> None:
    for name in (*_DATA, *_BY_PRODUCTS):
        if os.path.lexists(folder / name):
            aside.mkdir(0o700, exist_ok=True)
            move(folder / name, aside / name)
    for name in names:
        if (stage / name).exists():
            move(stage / name, folder / name)
