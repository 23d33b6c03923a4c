"""A PostgreSQL database that several machines share. It behaves as `Database` does."""

import os
import socket
import uuid
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

from psycopg import OperationalError
from sqlalchemy import Connection, Engine, exists, func, select, text

from storage import migrating, snapshots
from storage.backends import roster
from storage.backends.postgres_engine import checked_url, name_of, postgres_engine, store_engine, unreachable
from storage.errors import StorageError
from storage.schema.machines import pairing, workers

# The server ends a writer that falls silent, which would otherwise hold up all the others. It announces each commit.
_BEGIN_WRITING = text(
    "SELECT set_config('idle_in_transaction_session_timeout', '90s', true), pg_notify('tinyspot', ''),"
    " pg_advisory_xact_lock(hashtextextended('tinyspot write', 0))"
)


class SharedDatabase:
    is_shared = True

    def __init__(self, url: str, pairing_file: Path, worker: str | None) -> None:
        self._url = checked_url(url)
        self.name = name_of(self._url)
        self.machine = os.environ.get("TINYSPOT_MACHINE") or socket.gethostname()
        self.worker = worker
        self._application = self.worker or "tinyspot"
        self.engine = store_engine(self._url, self._application)
        self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
        # Each statement sees what was committed while this writer waited for the lock.
        self._writer = self.engine.execution_options(isolation_level="READ COMMITTED")
        self._direct = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        with self.lock("open"):
            self._migrate(pairing_file.parent)
            self._pair(pairing_file)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._reader.begin() as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A worker that was given up for dead ends here: its work is another's now, so it must not even clean up."""
        with self._locked() as db:
            if self.worker and not db.scalar(select(exists().where(workers.c.id == self.worker))):
                os._exit(roster.DROPPED)
            yield db

    @contextmanager
    def direct(self) -> Iterator[Connection]:
        """Each statement commits by itself, and waits for no writer. For the tables in `schema.machines`."""
        with self._direct.connect() as db:
            yield db

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        key = func.hashtextextended(f"tinyspot {name}", 0)
        with self._writer.connect() as db:
            db.execute(text("SET LOCAL lock_timeout = 0"))
            db.execute(select(func.pg_advisory_lock(key)))
            db.commit()
            try:
                yield
            finally:
                db.execute(select(func.pg_advisory_unlock(key)))

    @contextmanager
    def watch(self) -> Iterator[Callable[[float], bool]]:
        with self.direct() as db:
            db.execute(text("LISTEN tinyspot"))

            def wait(seconds: float) -> bool:
                try:
                    return bool(list(db.connection.notifies(timeout=seconds, stop_after=1)))
                except OperationalError as error:
                    raise unreachable(self._url, error) from error

            try:
                yield wait
            finally:
                db.invalidate()

    def revision(self) -> Hashable:
        with self.direct() as db:
            return self._url, db.scalar(text("SELECT pg_current_snapshot()::text"))

    def queue_engine(self) -> Engine:
        return postgres_engine(self._url, self._application)

    def shrink(self) -> None:
        """The server reuses the space of deleted rows by itself."""

    @contextmanager
    def _locked(self) -> Iterator[Connection]:
        with self._writer.begin() as db:
            db.execute(_BEGIN_WRITING)
            yield db

    def _migrate(self, folder: Path) -> None:
        with self.read() as db:
            version = migrating.version_of(db, self.name)
        if version == migrating.NEWEST:
            return
        if version:
            snapshots.before_migration(self.engine, folder, version)
        with self._locked() as db:
            migrating.upgrade(db)

    def _pair(self, file: Path) -> None:
        """Where the share is not mounted, footage would go into a folder that no other machine sees."""
        with self._writer.begin() as db:
            token = db.scalar(select(pairing.c.token))
            if not token and not file.exists():
                token = uuid.uuid4().hex
                db.execute(pairing.insert().values(token=token))
                file.write_text(token)
        if not file.exists() or file.read_text() != token:
            raise StorageError(
                f"{file.parent} is not the data folder of {self.name}."
                " Check that the shared folder is mounted, and that TINYSPOT_DATA names it."
            )
