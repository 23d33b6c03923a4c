"""A database as it stood at one moment, in a SQLite file, whichever kind of database it came from."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import (
    JSON,
    Connection,
    Engine,
    MetaData,
    NullPool,
    Table,
    Text,
    cast,
    create_engine,
    event,
    func,
    select,
    text,
)
from sqlalchemy.engine import URL

from base.files import flush, move
from storage import migrating
from storage.errors import RESTORE_ADVICE, DiskTrouble, StorageError, explain_failure, require_recent_sqlite
from storage.schema import metadata

FOLDER = "backups"
_ROWS_AT_ONCE = 2000


@contextmanager
def opened(path: Path) -> Iterator[Connection]:
    """One transaction on a SQLite file as it is, with no migration."""
    require_recent_sqlite()
    engine = create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool)
    event.listen(engine, "handle_error", explain_failure)
    with engine.begin() as db:
        yield db


def take(engine: Engine, target: Path) -> None:
    """Writers carry on meanwhile. `target` must be new."""
    target.touch(0o600, exist_ok=False)
    if engine.dialect.name == "sqlite":
        # Not VACUUM INTO, which would give up at a damaged page and hide a damaged index.
        with closing(engine.raw_connection()) as source, closing(sqlite3.connect(target)) as copy:
            try:
                source.backup(copy)
            except sqlite3.Error as error:
                raise DiskTrouble(f"The database cannot be copied to {target.parent}: {error}.") from error
        return
    with engine.connect().execution_options(isolation_level="REPEATABLE READ") as db:
        upgrade(target, migrating.version_of(db, "The database") or migrating.NEWEST)
        with opened(target) as copy_db:
            replace_rows(db, copy_db)


def upgrade(path: Path, version: str = migrating.NEWEST) -> None:
    """Of a copy that nothing else has open, or of a new file."""
    with opened(path) as db:
        db.connection.executescript("PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL")
        migrating.upgrade(db, version)


def triggers_and_views(path: Path) -> set[str]:
    with opened(path) as db:
        return set(db.scalars(text("SELECT sql FROM sqlite_master WHERE type IN ('trigger', 'view')")))


def _tables(db: Connection, names: list[str] | None = None) -> list[Table]:
    """As the database has them, which before a migration is not as `schema` does. Owners come first."""
    found = MetaData()
    found.reflect(db, only=names)
    for column in (column for table in found.sorted_tables for column in table.c):
        if isinstance(column.type, JSON):
            column.type = JSON(none_as_null=bool(column.nullable))
    return found.sorted_tables


def replace_rows(source: Connection, target: Connection) -> None:
    """Between a SQLite file and PostgreSQL, either way, at the same version."""
    # The server may hold other tables too.
    names = [table.name for table in _tables(source if source.dialect.name == "sqlite" else target)]
    old, new = {table.name: table for table in _tables(source, names)}, _tables(target, names)
    for table in reversed(new):
        target.execute(table.delete())
    for table in new:
        query = select(old[table.name]).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(query).mappings().partitions():
            target.execute(table.insert(), list(map(dict, rows)))
        if target.dialect.name == "postgresql" and (key := table.autoincrement_column) is not None:
            counter = func.pg_get_serial_sequence(table.name, key.name)
            target.execute(select(func.setval(counter, func.greatest(func.max(key), 1))))


def require_sound(db: Connection) -> None:
    """Raises DiskTrouble. PostgreSQL has no such check built in, so there every row is read."""
    if db.dialect.name != "sqlite":
        for table in metadata.sorted_tables:
            db.execute(select(func.sum(func.length(cast(table.table_valued(), Text)))).select_from(table))
        return
    found = [" ".join(line.split()) for line in db.scalars(text("PRAGMA integrity_check(3)")) if line != "ok"]
    orphans = {(row.table, row.parent) for row in db.execute(text("PRAGMA foreign_key_check"))}
    if found := found + [f"some {table} belong to {parent} that are gone" for table, parent in sorted(orphans)]:
        raise DiskTrouble(f"The database is damaged: {'; '.join(found)[:300]}. {RESTORE_ADVICE}")


def is_open_elsewhere(path: Path) -> bool:
    """Every process that uses a database holds a shared lock on it, idle or not."""
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as db:
        try:
            db.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False


def before_migration(engine: Engine, folder: Path, version: str) -> None:
    """Only the database, since a migration changes nothing else. Raises StorageError."""
    target = folder / FOLDER / f"before-upgrade-{datetime.now():%Y-%m-%d-%H%M%S}-format-{version}.sqlite"
    try:
        target.parent.mkdir(0o700, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=target.parent) as stage:
            take(engine, copy := Path(stage, target.name))
            flush(copy)
            move(copy, target)
    except (OSError, DiskTrouble) as error:
        raise StorageError(f"The database is not upgraded, because it could not be backed up first. {error}") from error
