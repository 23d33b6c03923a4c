"""Transactions on the SQLite file of a data folder."""

import math
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import cast

from filelock import FileLock
from sqlalchemy import Connection, Engine, event

from storage import migrating, snapshots
from storage.backends.sqlite_engine import checkpoint, run_script, sqlite_engine, wal_engine
from storage.errors import explain_failure

LOOK_EVERY_S = 0.05
# A process that is suspended while it is next in line holds up each other writer for this long.
LINE_WAIT_S = 2
LINE_POLL_S = 0.001
# Between the transactions of a long write, so that whoever waits gets in line first.
GIVE_WAY_S = 0.004
VACUUM_PAGES = 125


class Database:
    """The SQLite file of a data folder that one machine uses."""

    is_shared = False
    # What tells machines and their workers apart, where there are several.
    machine: str | None = None
    worker: str | None = None

    def __init__(self, path: Path) -> None:
        self._path, self.name = path, str(path)
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        # A verdict shown as saved survives a power cut. On macOS that takes `fullfsync` too.
        self.engine = sqlite_engine(
            path, "foreign_keys=ON", "synchronous=FULL", "fullfsync=ON", pool_size=8, max_overflow=-1
        )
        event.listen(self.engine, "handle_error", explain_failure)
        self._writer = self.engine.execution_options(writing=True)
        self._onlooker: Connection | None = None
        self._token = object()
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

    def revision(self) -> Hashable:
        """It is the same again only if nothing has been committed meanwhile, by any process."""
        with self._locks["revision"]:
            # SQLite counts the commits of other connections, so this one is kept for nothing else.
            self._onlooker = self._onlooker or self.engine.connect()
            with self._onlooker.begin():
                return self._token, self._onlooker.exec_driver_sql("PRAGMA data_version").scalar_one()

    def queue_engine(self) -> Engine:
        """For DBOS. What a power cut takes from its file is queued again from the job and task tables."""
        return wal_engine(
            self._path.with_name("jobs.sqlite"),
            *("foreign_keys=ON", "journal_mode=WAL", "synchronous=NORMAL", "checkpoint_fullfsync=ON"),
            connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
            max_overflow=-1,
        )

    def shrink(self) -> None:
        """Give the space of deleted rows back to the disk."""
        with self.read() as db:
            free = db.exec_driver_sql("PRAGMA freelist_count").scalar_one()
        with closing(self.engine.raw_connection()) as pooled:
            connection = cast(sqlite3.Connection, pooled.driver_connection)
            connection.execute("PRAGMA journal_size_limit=0")
            pooled.detach()
            vacuums = [f"incremental_vacuum({VACUUM_PAGES})"] * math.ceil(free / VACUUM_PAGES)
            # The last write only starts the log again, which empties its file. A TRUNCATE checkpoint is in the race.
            with suppress(sqlite3.OperationalError):
                for step in [*vacuums, "user_version=0"]:
                    checkpoint(connection, self._path)
                    with self._next_in_line():
                        connection.executescript(f"PRAGMA {step}")
                    time.sleep(GIVE_WAY_S)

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
