"""One data folder."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
from sqlalchemy import delete, select
from sqlalchemy.exc import DatabaseError

from base import logs
from storage.backends.as_found import upgraded_copy
from storage.backends.sqlite import Database
from storage.backends.sqlite_cache import Cache
from storage.backends.sqlite_engine import sqlite_engine
from storage.errors import StorageError
from storage.media import MediaStore
from storage.schema import settings

if TYPE_CHECKING:
    from storage.backends.postgres import SharedDatabase
    from storage.backends.postgres_cache import SharedCache

DATABASE = "tinyspot.sqlite"
PAIRING = "database.id"  # What a folder has in its place, with PostgreSQL.
WORKER_LOCK = "worker.lock"
URL_VARIABLE = "TINYSPOT_DATABASE_URL"
# Set in a worker, and so in the processes that it starts.
WORKER_VARIABLE = "TINYSPOT_WORKER_ID"


def default_folder() -> Path:
    return Path(os.environ.get("TINYSPOT_DATA") or platformdirs.user_data_dir("tinyspot", appauthor=False))


def _make_private(folder: Path) -> None:
    """Create the folder, or close one that was made by hand. Nobody reaches what is inside a closed folder."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (mode := folder.stat().st_mode) & (stat.S_IRWXG | stat.S_IRWXO):
        return
    # The sticky bit marks a folder like /tmp, which everyone needs.
    if not mode & stat.S_ISVTX:
        with suppress(PermissionError):
            folder.chmod(0o700)
            return
    # What is left is another user's folder. Sharing it with a group was its owner's choice.
    if mode & stat.S_IRWXO:
        raise StorageError(f"Every user of this machine can open {folder}. Set TINYSPOT_DATA to a folder inside it.")


def _open_database(folder: Path) -> "Database | SharedDatabase":
    """Never the other kind than the folder has had: each would take the other's files for leftovers."""
    url = os.environ.get(URL_VARIABLE)
    own_file, pairing_file = folder / DATABASE, folder / PAIRING
    if not url:
        if pairing_file.exists():
            raise StorageError(f"The data folder {folder} has its database in PostgreSQL. Set TINYSPOT_DATABASE_URL.")
        return Database(own_file)
    if own_file.exists():
        raise StorageError(
            f"TINYSPOT_DATABASE_URL is set, but the data folder {folder} has a database of its own."
            " To move it to PostgreSQL, back it up, and restore that into a new folder."
        )
    # Imported here: the driver takes a tenth of a second.
    from storage.backends.postgres import SharedDatabase

    return SharedDatabase(url, pairing_file, os.environ.get(WORKER_VARIABLE))


def _copy_if_outdated(folder: Path) -> tuple[Database, Path] | None:
    url, own_file = os.environ.get(URL_VARIABLE), folder / DATABASE
    if own_file.exists():
        return None if url else upgraded_copy(sqlite_engine(own_file), str(own_file))
    if not url:
        return None
    from storage.backends.postgres_engine import checked_url, name_of, store_engine

    return upgraded_copy(store_engine(checked_url(url), "tinyspot"), name_of(checked_url(url)))


class Store:
    def __init__(self, folder: Path | None = None, *, only_to_read: bool = False) -> None:
        """With `only_to_read`, a database of an earlier format is not upgraded, and whatever is written may be lost."""
        self.folder = (folder or default_folder()).expanduser().resolve()
        try:
            _make_private(self.folder)
            copy = _copy_if_outdated(self.folder) if only_to_read else None
            self.db: Database | SharedDatabase
            self.db, cache_home = copy or (_open_database(self.folder), self.folder)
            self.media = MediaStore(self.folder)
            if not only_to_read:
                with suppress(OSError):  # On a full disk.
                    (self.folder / logs.FOLDER).mkdir(exist_ok=True)
        except OSError as error:
            raise StorageError(f"The data folder {self.folder} cannot be used: {error.strerror}.") from error
        except DatabaseError as error:
            raise StorageError(f"The database in {self.folder} cannot be opened: {error.orig}.") from error
        # Caches, job records and browsers hold row ids, which mean nothing in another database.
        self.id = self.setting("id", "")
        self.cache = self._open_cache(cache_home)
        self.map_tiles = self.folder / "cache" / "map-tiles"

    def _open_cache(self, home: Path) -> "Cache | SharedCache":
        if isinstance(self.db, Database):
            return Cache(home / "cache" / f"{self.id}.sqlite")
        from storage.backends.postgres_cache import SharedCache

        return SharedCache(self.db, self.id)

    def relative(self, path: Path) -> Path:
        """As a path is stored: machines may mount the folder in different places. `folder / path` gives it back."""
        return path.relative_to(self.folder) if path.is_relative_to(self.folder) else path

    def setting(self, name: str, default: str) -> str:
        with self.db.read() as db:
            return db.scalar(select(settings.c.value).where(settings.c.name == name)) or default

    def set_setting(self, name: str, value: str) -> None:
        with self.db.write() as db:
            db.execute(delete(settings).where(settings.c.name == name))
            db.execute(settings.insert().values(name=name, value=value))
