"""Connections and transactions on SQLite."""

import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event

from storage import migrating, snapshots
from storage.errors import explain_failure

BUSY_WAIT_S = 60
LOOK_EVERY_S = 0.05
# A process that is suspended while it is next in line holds up each other writer for this long.
LINE_WAIT_S = 2
LINE_POLL_S = 0.001
# Between the transactions of a long write, so that whoever waits gets in line first.
GIVE_WAY_S = 0.004
VACUUM_PAGES = 500


def sqlite_engine(path: Path, *pragmas: str, **options: object) -> Engine:
    """An engine whose `writing=True` connections take the write lock as they begin.

    A transaction that read first and asked for the lock later would fail at once instead of waiting its turn.
    """
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": BUSY_WAIT_S, "isolation_level": None},
        **options,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN")

    return engine


def run_script(engine: Engine, script: str) -> None:
    """Run statements that SQLite refuses inside a transaction."""
    with engine.connect() as connection:
        connection.connection.executescript(script)


class Database:
    """The SQLite file of a data folder that one machine uses."""

    is_shared = False
    # What tells machines and their workers apart, where there are several.
    machine: str | None = None
    worker: str | None = None

    def __init__(self, path: Path) -> None:
        self._path, self.name = path, str(path)
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        # FULL: a verdict shown as saved survives a power cut.
        self.engine = sqlite_engine(path, "foreign_keys=ON", "synchronous=FULL", pool_size=8, max_overflow=-1)
        event.listen(self.engine, "handle_error", explain_failure)
        self._writer = self.engine.execution_options(writing=True)
        self._line = path.with_name("writer.lock")
        with FileLock(path.with_suffix(".lock")):
            self._migrate()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Every query sees the same moment."""
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One writer at a time, so what it has read still holds, and ids are committed in order."""
        with ExitStack() as transaction:
            with self._next_in_line():
                connection = transaction.enter_context(self._writer.begin())
            yield connection

    @contextmanager
    def _next_in_line(self) -> Iterator[None]:
        """SQLite has a waiting writer sleep and try again, so one that writes without pause would starve it.

        This lock is held while waiting for SQLite's, so the one who is writing cannot begin again first.
        """
        with ExitStack() as line:
            with suppress(OSError):  # A timeout, or a full disk. Only fairness depends on it.
                line.enter_context(FileLock(self._line).acquire(LINE_WAIT_S, LINE_POLL_S))
            yield

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """A lock among the threads of every worker, for work that spans transactions."""
        with self._locks[name]:
            yield

    @contextmanager
    def watch(self) -> Iterator[Callable[[float], bool]]:
        """Gives a function that waits up to so many seconds for a commit, and says whether there was one."""
        with closing(self.engine.raw_connection()) as connection:
            seen = None

            def wait(seconds: float) -> bool:
                nonlocal seen
                deadline, before = time.monotonic() + seconds, seen
                while (seen := connection.execute("PRAGMA data_version").fetchall()) == before:
                    if (left_s := deadline - time.monotonic()) <= 0:
                        return False
                    time.sleep(min(left_s, LOOK_EVERY_S))
                return True

            yield wait

    def queue_engine(self) -> Engine:
        """For DBOS. What a power cut takes from its file is queued again from the job and task tables."""
        engine = create_engine(URL.create("sqlite", database=str(self._path.with_name("jobs.sqlite"))), max_overflow=-1)

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            connection.executescript("PRAGMA busy_timeout=30000; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
            connection.execute("PRAGMA foreign_keys=ON")
            connection.isolation_level = "IMMEDIATE"

        return engine

    def shrink(self) -> None:
        """Give the space of deleted rows back to the disk."""
        with self.read() as db:
            free = db.exec_driver_sql("PRAGMA freelist_count").scalar_one()
        for _ in range(0, free, VACUUM_PAGES):
            with self._next_in_line():
                run_script(self.engine, f"PRAGMA incremental_vacuum({VACUUM_PAGES})")
            time.sleep(GIVE_WAY_S)
        # Emptying the log shuts writers out for as long as it waits for readers, so it does not wait.
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(self._path, timeout=0)) as impatient:
            impatient.executescript("PRAGMA wal_checkpoint(PASSIVE); PRAGMA wal_checkpoint(TRUNCATE)")

    def _migrate(self) -> None:
        with self.read() as db:
            version = migrating.version_of(db, self.name)
        if version == migrating.NEWEST:
            return
        if version:
            snapshots.before_migration(self.engine, self._path.parent, version)
        else:
            run_script(self.engine, "PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL")
        with self.write() as db:
            migrating.upgrade(db)
