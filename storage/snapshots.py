"""A database as it stood at one moment, in a SQLite file, whichever kind of database it came from."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import JSON, Connection, Engine, MetaData, NullPool, Table, create_engine, event, func, select, text
from sqlalchemy.engine import URL

from storage.errors import DiskTrouble, StorageError, explain_failure

FOLDER = "backups"
_ROWS_AT_ONCE = 2000


@contextmanager
def opened(path: Path) -> Iterator[Connection]:
    """One transaction on a SQLite file as it is, with no migration."""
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
        _create(target, version_of(db))
        with opened(target) as copy_db:
            replace_rows(db, copy_db)


def version_of(db: Connection) -> str:
    return str(db.scalar(text("SELECT version_num FROM alembic_version")))


def _create(path: Path, version: str) -> None:
    # Imported here: it is slow.
    from alembic import command, config

    with opened(path) as db:
        db.connection.executescript("PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL")
        settings = config.Config(attributes={"connection": db})
        settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        command.upgrade(settings, version)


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
            target.execute(table.insert(), rows)
        if target.dialect.name == "postgresql" and (key := table.autoincrement_column) is not None:
            counter = func.pg_get_serial_sequence(table.name, key.name)
            target.execute(select(func.setval(counter, func.greatest(func.max(key), 1))))


def damage(db: Connection) -> list[str]:
    """What is wrong with a SQLite database."""
    found = [" ".join(line.split()) for line in db.scalars(text("PRAGMA integrity_check(10)")) if line != "ok"]
    orphans = {(row.table, row.parent) for row in db.execute(text("PRAGMA foreign_key_check"))}
    return found + [f"some {table} belong to {parent} that are gone" for table, parent in sorted(orphans)]


def before_migration(engine: Engine, folder: Path, version: str) -> None:
    """Only the database, since a migration changes nothing else. Raises StorageError."""
    target = folder / FOLDER / f"before-upgrade-{datetime.now():%Y-%m-%d-%H%M%S}-format-{version}.sqlite"
    try:
        target.parent.mkdir(0o700, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=target.parent) as stage:
            take(engine, copy := Path(stage, target.name))
            with copy.open("r+b") as file:
                os.fsync(file.fileno())
            copy.replace(target)
    except (OSError, DiskTrouble) as error:
        raise StorageError(f"The database is not upgraded, because it could not be backed up first. {error}") from error
