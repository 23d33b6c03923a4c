"""The cache of several machines. It is in PostgreSQL, because a SQLite file is not safe on a network share."""

import time
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, String, any_, delete, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY, insert

from storage.backends.postgres import SharedDatabase
from storage.backends.sqlite_cache import CAP_BYTES, rows_of
from storage.schema import one_of
from storage.schema.machines import cache_entries as entries

TRIM_EVERY_S = 300


class SharedCache:
    def __init__(self, database: SharedDatabase, store_id: str, cap_bytes: int = CAP_BYTES) -> None:
        self._database, self._prefix, self._cap_bytes = database, f"{store_id[:8]}/", cap_bytes
        self._trim_at = 0.0

    def get(self, keys: Collection[str]) -> dict[str, bytes]:
        wanted = literal([self._prefix + key for key in keys], ARRAY(String))
        with self._database.direct() as db:
            found = db.execute(select(entries.c.key, entries.c.value).where(entries.c.key == any_(wanted)))
            return {key.removeprefix(self._prefix): value for key, value in found}

    def put(self, frame_id: int, values: Mapping[str, bytes]) -> None:
        self.put_all({frame_id: values})

    def put_all(self, by_frame: Mapping[int, Mapping[str, bytes]]) -> None:
        # In order, so that two writers of the same keys cannot wait for each other.
        if not (rows := sorted(rows_of(by_frame, self._prefix), key=lambda row: row["key"])):
            return
        new = insert(entries)
        with self._database.direct() as db:
            db.execute(new.on_conflict_do_update(index_elements=["key"], set_={"value": new.excluded.value}), rows)
            if time.monotonic() >= self._trim_at:
                self._trim_at = time.monotonic() + TRIM_EVERY_S
                self._trim(db)

    def forget(self, frame_ids: Collection[int]) -> None:
        with self._database.direct() as db:
            db.execute(delete(entries).where(one_of(entries.c.frame_id, frame_ids)))

    def _trim(self, db: Connection) -> None:
        """The oldest entries go. The table's size counts freed room too, so it only says when to add them up."""
        if db.execute(select(func.pg_total_relation_size(entries.fullname))).scalar_one() <= self._cap_bytes:
            return
        since = func.sum(func.octet_length(entries.c.value)).over(order_by=entries.c.id.desc())
        sizes = select(entries.c.id, since.label("bytes")).subquery()
        last = select(func.max(sizes.c.id)).where(sizes.c.bytes > self._cap_bytes)
        db.execute(delete(entries).where(entries.c.id <= last.scalar_subquery()))
