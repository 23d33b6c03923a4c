"""Bring a backup back. It is unpacked and checked aside, and whatever it takes the place of is kept."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from base.errors import BadRequest
from storage import migrating, snapshots
from storage.errors import DiskTrouble, StorageError
from storage.media import MediaStore
from storage.queries import backup, models
from storage.queries.video import recordings
from storage.store import DATABASE
from training.datasets.destination import stage_in
from workflows.backup import archive
from workflows.backup.archive import Manifest, Unfit
from workflows.backup.swapping import require_free, swap_in
from workflows.tasks import Report


@dataclass(frozen=True)
class Restored:
    """`stopped` counts the files and tasks that were unfinished. `aside` holds what was there before."""

    file: Path
    manifest: Manifest
    stopped: int
    aside: Path | None


def restore(file: Path, folder: Path, replace: bool, report: Report) -> Restored:
    """A folder in place of `file` stands for the latest dated backup in it."""
    if file.is_dir():
        file = max(file.glob("tinyspot-????-??-??-??????.zip"), default=file)
    if not file.is_file():
        raise BadRequest(f"There is no backup at {file}.")
    require_free(folder, replace)
    is_new = not folder.exists()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        # Inside the folder, which may be a disk of its own.
        with stage_in(folder) as stage:
            manifest = archive.unpack(file, stage, report)
            report(1, "Checking the database")
            try:
                stopped = _prepare(stage)
            except (Unfit, StorageError, DatabaseError) as error:
                raise BadRequest(f"{file} cannot be restored: {_cause(error)}. Nothing was changed.") from error
            require_free(folder, replace)
            aside = swap_in(stage, folder, folder / f"before-restore-{datetime.now():%Y-%m-%d-%H%M%S}")
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
    return Restored(file, manifest, stopped, aside)


def _cause(error: Exception) -> str:
    if isinstance(error, DiskTrouble | DatabaseError):
        return "its database is damaged, or the disk is full"
    return str(error).removesuffix(".")


def _prepare(stage: Path) -> int:
    """Make the unpacked files a data folder of today's format."""
    database, blank = stage / DATABASE, stage / "blank.sqlite"
    with snapshots.opened(database) as db:
        snapshots.require_sound(db)
        if not migrating.version_of(db, "its database"):
            raise Unfit("its database is not tinyspot's")
    snapshots.upgrade(database)
    snapshots.upgrade(blank)
    if snapshots.triggers_and_views(database) != snapshots.triggers_and_views(blank):
        raise Unfit("its database has been tampered with")
    with snapshots.opened(database) as db:
        if not _names_own_files(db):
            raise Unfit("its database names files outside the data folder")
        _adopt_linked(db, MediaStore(stage))
        return backup.start_afresh(db)


def _names_own_files(db: Connection) -> bool:
    """The app serves and deletes files by these names."""
    downloads = (Path("results", str((task.result or {}).get("file") or "none")) for task in backup.results(db))
    return (
        all(re.fullmatch("[0-9a-f]{64}", str(source.sha256)) for source in backup.originals(db))
        and all(isinstance(frame.number, int) for frame in backup.kept_frames(db))
        and all(re.fullmatch(r"[\w-]+", name) for name in models.names(db))
        and all(archive.is_own(str(path)) for path in downloads)
    )


def _adopt_linked(db: Connection, media: MediaStore) -> None:
    """A video that the backup holds no longer depends on the user's own file."""
    for source in backup.originals(db):
        if source.path is not None and media.path(source.sha256).exists():
            recordings.change(db, source.id, path=None)
            recordings.mark_kept(db, source.id, None)
            media.drop_frames(source.sha256)
