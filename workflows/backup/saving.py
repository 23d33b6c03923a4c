"""Write a backup, while the app goes on working."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from base.errors import BadRequest
from storage import snapshots
from storage.queries import backup, jobs
from storage.store import DATABASE, Store
from training.datasets.destination import Occupied, staged_file
from workflows.backup import archive, contents
from workflows.backup.archive import MANIFEST, Manifest
from workflows.backup.contents import StoredFile
from workflows.tasks import Report

DATED_NAME = "tinyspot-%Y-%m-%d-%H%M%S.zip"


@dataclass(frozen=True)
class Saved:
    """`linked` counts the videos in the user's own folders, and `unfinished` the files that wait for detection."""

    path: Path
    manifest: Manifest
    linked: int
    unfinished: int


def back_up(store: Store, out: Path, overwrite: bool, linked: bool, report: Report) -> Saved:
    """`out` is a file, or a folder to put a dated one in. It appears only once it is whole."""
    if out.is_dir():
        out /= datetime.now().strftime(DATED_NAME)
    elif overwrite and out.exists() and not _is_backup(out):
        raise BadRequest(f"{out} is not a backup, so it is kept. Choose another name.")
    with store.db.read() as db:
        unfinished = jobs.count_waiting(db, None)
    try:
        with staged_file(out, "backup.zip", overwrite) as stage:
            (stage / "backup.zip").touch(0o600)
            with zipfile.ZipFile(stage / "backup.zip", "w") as zipped:
                manifest = _Packer(store, zipped, linked, report).pack(stage / DATABASE)
    except Occupied as error:
        raise BadRequest(f"{error} Choose another name, or add --overwrite.") from error
    with store.db.read() as db:
        videos = sum(source.path is not None for source in backup.originals(db))
        return Saved(out, manifest, videos, unfinished)


def _is_backup(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as zipped:
        return MANIFEST in zipped.namelist()
    return not path.stat().st_size


class _Packer:
    def __init__(self, store: Store, zipped: zipfile.ZipFile, linked: bool, report: Report) -> None:
        self._store, self._zipped, self._linked, self._report = store, zipped, linked, report
        self._hashes: dict[Path, str] = {}
        self._problems: dict[StoredFile, str] = {}

    def pack(self, snapshot: Path) -> Manifest:
        """A file that the app deletes after the snapshot would be missed, so then a later snapshot is taken."""
        while True:
            self._report(0, "Copying the database")
            made_at = datetime.now().astimezone()
            snapshot.unlink(missing_ok=True)
            snapshots.take(self._store.db.engine, snapshot)
            with snapshots.opened(snapshot) as db:
                snapshots.require_sound(db)
                items = contents.listed(self._store, db, self._linked)
            self._add_new(items, snapshot)
            lacking = [item for item in items if item in self._problems]
            with self._store.db.read() as db:
                if not lacking or set(lacking) <= set(contents.listed(self._store, db, self._linked)):
                    break
        held = [item for item in items if item.home in self._hashes]
        with snapshots.opened(snapshot) as db:
            summary = contents.summary(db, held)
        files = {self._name(item): self._hashes[item.home] for item in held}
        files[DATABASE] = archive.add(self._zipped, DATABASE, snapshot)
        lacks = [self._problems[item] for item in lacking]
        manifest = Manifest(made_at=made_at, summary=summary, lacks=lacks, files=files)
        self._zipped.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        return manifest

    def _name(self, item: StoredFile) -> str:
        return item.home.relative_to(self._store.folder).as_posix()

    def _add_new(self, items: list[StoredFile], snapshot: Path) -> None:
        new = [item for item in items if item.home not in self._hashes and item not in self._problems]
        archive.require_room(snapshot.parent, sum(map(_size, [snapshot, *(item.path for item in new)])))
        for place, item in enumerate(new):
            self._report(place / len(new), f"Copying file {place + 1:,} of {len(new):,}")
            sha256, problem = item.examine()
            # What is left of a damaged file is worth keeping. A linked video that has changed is other footage.
            if sha256 and not (problem and item.is_linked):
                try:
                    self._hashes[item.home] = archive.add(self._zipped, self._name(item), item.path)
                except FileNotFoundError:
                    problem = item.problem("is missing")
            if problem:
                self._problems[item] = problem


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
