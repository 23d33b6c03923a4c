"""For commands that only read: a database of an earlier format is left as it is, and an upgraded copy is read."""

import shutil
import tempfile
import weakref
from pathlib import Path

from sqlalchemy import Engine, event

from storage import migrating, snapshots
from storage.backends.sqlite import Database
from storage.errors import explain_failure


def upgraded_copy(engine: Engine, name: str) -> tuple[Database, Path] | None:
    """The copy and its temporary folder, which lasts as long as it does. None if there is nothing to upgrade."""
    event.listen(engine, "handle_error", explain_failure)
    try:
        with engine.connect() as db:
            if migrating.version_of(db, name) in (None, migrating.NEWEST):
                return None
        folder = Path(tempfile.mkdtemp(prefix="tinyspot-"))
        try:
            copy = _copied(engine, folder / "copy.sqlite")
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    finally:
        engine.dispose()
    weakref.finalize(copy, _remove, copy.engine, folder)
    return copy, folder


def _copied(engine: Engine, path: Path) -> Database:
    snapshots.take(engine, path)
    with snapshots.opened(path) as db:
        snapshots.require_sound(db)  # A migration could hide damage, or stumble over it.
    snapshots.upgrade(path)
    return Database(path)


def _remove(engine: Engine, folder: Path) -> None:
    engine.dispose()
    shutil.rmtree(folder, ignore_errors=True)
