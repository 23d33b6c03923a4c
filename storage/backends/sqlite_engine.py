"""Connections to a SQLite file, and the checkpoints of its write-ahead log."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.pool import ConnectionPoolEntry

from storage.errors import require_recent_sqlite

BUSY_WAIT_S = 60
LOG_BYTES = 4 * 2**20  # About SQLite's own threshold for a checkpoint.


def wal_engine(path: Path, *pragmas: str, **options: object) -> Engine:
    """An engine that leaves no checkpoint to SQLite: a writer calls `checkpoint` once the log is long."""
    require_recent_sqlite()
    engine = create_engine(URL.create("sqlite", database=str(path)), **options)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # The log's file is cut back whenever the log starts again, so a larger file means a longer log.
        for pragma in ("wal_autocheckpoint=0", f"journal_size_limit={LOG_BYTES}", *pragmas):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "checkin")
    def after_use(connection: sqlite3.Connection | None, entry: ConnectionPoolEntry) -> None:
        if connection and connection.total_changes != entry.info.get("changes", 0):
            entry.info["changes"] = connection.total_changes
            with suppress(OSError):
                if Path(f"{path}-wal").stat().st_size > LOG_BYTES:
                    checkpoint(connection, path)

    return engine


def checkpoint(connection: sqlite3.Connection, path: Path) -> None:
    """Copy the log into the database. No writer waits for it, and what fails is left to the next one.

    Before SQLite 3.51.3, commits can be lost if a writer starts the log again just as a checkpoint begins
    (sqlite.org/wal.html, "The WAL-Reset Bug"). A reader rules that out: while it reads from the log, no writer starts
    the log again, and while it reads from the database alone, no checkpoint copies or records anything.
    """
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("PRAGMA schema_version").fetchall()
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


def sqlite_engine(path: Path, *pragmas: str, **options: object) -> Engine:
    """An engine whose `writing=True` connections take the write lock as they begin.

    A transaction that read first and asked for the lock later would fail at once instead of waiting its turn.
    """
    engine = wal_engine(path, *pragmas, connect_args={"timeout": BUSY_WAIT_S, "isolation_level": None}, **options)

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN")

    return engine


def run_script(engine: Engine, script: str) -> None:
    """Run statements that SQLite refuses inside a transaction."""
    with engine.connect() as connection:
        connection.connection.executescript(script)
