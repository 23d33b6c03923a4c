"""The files of a data folder that cannot be made again."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from base.errors import BadRequest
from storage.media import hashed
from storage.queries import backup, models
from storage.store import DATABASE, PAIRING, Store, default_folder
from workflows import model_choice, tasks
from workflows.names import counted, printable

FOLDERS = ("media", "models", "recipes", "results")


@dataclass(frozen=True)
class StoredFile:
    """`home` is its place in the data folder. A linked video is not there, but at a `path` of the user's own."""

    kind: str
    title: str
    home: Path
    path: Path
    sha256: str | None = None

    @property
    def is_linked(self) -> bool:
        return self.path != self.home

    def problem(self, cause: str) -> str:
        return printable(f"{self.title}: {self.path} {cause}")

    def examine(self) -> tuple[str | None, str | None]:
        """The file's hash if it can be read, and a line for the user if it is not what was stored."""
        try:
            sha256 = hashed(self.path).sha256
        except FileNotFoundError:
            return None, self.problem("is missing")
        except OSError as error:
            return None, self.problem(f"cannot be read: {error.strerror}")
        if self.sha256 in (None, sha256):
            return sha256, None
        return sha256, self.problem("has changed since it was analysed" if self.is_linked else "is damaged")


def existing_store() -> Store:
    """Opening a folder makes a database there, and an empty one must never pass for sound or replace a backup."""
    folder = default_folder().expanduser()
    if not any(path.is_file() and path.stat().st_size for path in (folder / DATABASE, folder / PAIRING)):
        raise BadRequest(f"There is no database in {folder}. TINYSPOT_DATA names the data folder.")
    return Store(only_to_read=True)


def listed(store: Store, db: Connection, linked: bool = True) -> list[StoredFile]:
    """What `db` counts on. Without `linked`, less the videos that are in the user's own folders."""

    def own(kind: str, title: str, path: Path, sha256: str | None = None) -> StoredFile:
        return StoredFile(kind, title, path, path, sha256)

    items = []
    for source in backup.originals(db):
        home = store.media.path(source.sha256)
        if source.path is None and source.kind != "live":
            items.append(own(source.kind, source.name, home, source.sha256))
        elif source.path is not None and linked:
            items.append(StoredFile("linked video", source.name, home, Path(os.fsdecode(source.path)), source.sha256))
    for frame in backup.kept_frames(db):
        path = store.media.frame_path(frame.sha256, frame.number)
        items.append(own("kept frame", f"{frame.name}, frame {frame.number}", path))
    for model in models.listed(db):
        items.append(own("model", model.name, model_choice.file_of(store, model.name), model.sha256))
    items += [own("recipe", path.stem, path) for path in _files(store.folder / "recipes")]
    for task in backup.results(db):
        items += [own("result file", task.title, path) for path in _files(tasks.folder_of(store, task.id))]
    return items


def _files(folder: Path) -> list[Path]:
    return sorted(Path(at, name) for at, _, names in os.walk(folder) for name in names)


def summary(db: Connection, items: list[StoredFile]) -> str:
    files = (counted(count, kind) for kind, count in Counter(item.kind for item in items).items())
    return ", ".join([counted(backup.count_verdicts(db), "verdict"), *files])
