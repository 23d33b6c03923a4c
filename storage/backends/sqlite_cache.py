"""Crops, thumbnails and ranker features: capped, and safe to delete."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Connection, Integer, LargeBinary, MetaData, NullPool, String, Table, delete, select
from sqlalchemy.exc import DatabaseError

from storage.backends.sqlite_engine import run_script, sqlite_engine
from storage.errors import DiskTrouble, is_damage
from storage.schema import one_of

CAP_BYTES = 4 * 2**30
EVICTED = 20
_FAILURES = DatabaseError, sqlite3.DatabaseError, DiskTrouble, OSError

_metadata = MetaData()
_entries = Table(
    "entries",
    _metadata,
    Column("id", Integer, primary_key=True),
    Column("key", String, nullable=False, unique=True),
    Column("frame_id", Integer, nullable=False, index=True),
    Column("value", LargeBinary, nullable=False),
)


def rows_of(by_frame: Mapping[int, Mapping[str, bytes]], prefix: str = "") -> list[dict[str, Any]]:
    return [
        {"key": prefix + key, "frame_id": frame_id, "value": value}
        for frame_id, values in by_frame.items()
        for key, value in values.items()
    ]


class Cache:
    def __init__(self, path: Path, cap_bytes: int = CAP_BYTES) -> None:
        self._path = path
        self._cap_bytes = cap_bytes
        # No connection is kept, so a file deleted meanwhile is simply made again.
        self._engine = sqlite_engine(path, "synchronous=NORMAL", poolclass=NullPool)

    def _drop(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self._path}{suffix}").unlink()

    @contextmanager
    def _dispensable(self) -> Iterator[None]:
        """No work fails for the cache's sake, as on a full disk. A damaged one starts again."""
        try:
            yield
        except _FAILURES as error:
            if is_damage(getattr(error, "orig", None) or error.__cause__ or error):
                self._drop()

    @contextmanager
    def _connect(self, writing: bool = False) -> Iterator[Connection]:
        if not self._path.exists():
            self._path.parent.mkdir(exist_ok=True)
            run_script(self._engine, "PRAGMA auto_vacuum=FULL; PRAGMA journal_mode=WAL")
        with self._engine.execution_options(writing=writing).begin() as db:
            yield db

    def get(self, keys: Collection[str]) -> dict[str, bytes]:
        with self._dispensable(), self._connect() as db:
            if db.dialect.has_table(db, _entries.name):
                return dict(db.execute(select(*_entries.c["key", "value"]).where(_entries.c.key.in_(keys))).all())
        return {}

    def put(self, frame_id: int, values: Mapping[str, bytes]) -> None:
        self.put_all({frame_id: values})

    def put_all(self, by_frame: Mapping[int, Mapping[str, bytes]]) -> None:
        if not (rows := rows_of(by_frame)):
            return
        with self._dispensable(), self._connect(writing=True) as db:
            _metadata.create_all(db)
            if self._path.stat().st_size > self._cap_bytes:
                # A few at a time, and more than come in: the caller may hold the lock that a verdict waits for.
                oldest = select(_entries.c.id).order_by(_entries.c.id).limit(2 * len(rows) + EVICTED)
                db.execute(delete(_entries).where(_entries.c.id.in_(oldest.correlate(None))))
            db.execute(_entries.insert().prefix_with("OR REPLACE"), rows)

    def forget(self, frame_ids: Collection[int]) -> None:
        try:
            with self._connect(writing=True) as db:
                _metadata.create_all(db)
                db.execute(delete(_entries).where(one_of(_entries.c.frame_id, frame_ids)))
        except _FAILURES:
            self._drop()  # Crops of deleted footage must not stay.
