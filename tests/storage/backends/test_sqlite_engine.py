import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from storage.backends import sqlite_engine
from storage.backends.sqlite_engine import LOG_BYTES, checkpoint
from storage.errors import StorageError
from storage.store import Store


def test_an_old_sqlite_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(StorageError, match=r"SQLite 3\.34\.1, and tinyspot needs 3\.35"):
        Store(tmp_path)
    assert not list(tmp_path.iterdir())


def test_every_log_is_flushed_for_macos_and_kept_short_by_our_own_checkpoints(tmp_path, monkeypatch):
    store, checkpointed = Store(tmp_path), set()
    monkeypatch.setattr(sqlite_engine, "checkpoint", lambda db, path: (checkpointed.add(path), checkpoint(db, path)))
    store.cache.put(1, {"a": b"1"})
    engines = {store.db.engine: "fullfsync", store.db.queue_engine(): "checkpoint_fullfsync", store.cache._engine: None}
    for engine, flushing in engines.items():
        with engine.connect() as idle:  # The last connection to close would take the log away.
            assert idle.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar() == 0
            assert not flushing or idle.exec_driver_sql(f"PRAGMA {flushing}").scalar() == 1
            idle.exec_driver_sql("CREATE TABLE filler (content)")
            idle.commit()
            for _ in range(12):
                with engine.begin() as db:
                    db.exec_driver_sql("INSERT INTO filler VALUES (zeroblob(1000000))")
                assert Path(f"{engine.url.database}-wal").stat().st_size < LOG_BYTES + 1_100_000
    assert checkpointed == {Path(engine.url.database) for engine in engines}
    store.db.shrink()
    assert (tmp_path / "tinyspot.sqlite-wal").stat().st_size < 10_000


@pytest.mark.parametrize("is_all_copied", [False, True])
def test_a_writer_in_a_checkpoint_neither_waits_nor_is_raced(tmp_path, is_all_copied):
    """The WAL-reset bug takes a log that starts again, and a checkpoint that then records what it has copied."""
    path = tmp_path / "a.sqlite"

    def salt():
        return Path(f"{path}-wal").read_bytes()[16:24]

    def race(_):
        other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        other.execute("INSERT INTO t VALUES (2)")
        *_, copied = other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        seen.append((salt() != before, copied > 0))

    with closing(sqlite3.connect(path)) as own, closing(sqlite3.connect(path, 0, isolation_level=None)) as other:
        other.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1)")
        if is_all_copied:
            other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        before, seen = salt(), []
        own.set_trace_callback(race)
        checkpoint(own, path)
        # Either the log did not start again, or nothing of the new one could be copied.
        assert seen == [(True, False) if is_all_copied else (False, True)]
        assert other.execute("SELECT n FROM t").fetchall() == [(1,), (2,)]


@pytest.mark.slow
def test_no_commit_is_lost_in_the_race_itself(tmp_path):
    """Unmapping a large file widens the race: bare checkpoints on SQLite 3.40.1 damage this one within a few rounds."""
    path, written = tmp_path / "a.sqlite", 0
    slow, quick, writer = (sqlite3.connect(path, isolation_level=None, check_same_thread=False) for _ in range(3))
    for connection in (slow, quick, writer):
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0; PRAGMA synchronous=OFF")
    slow.executescript("CREATE TABLE big (x); CREATE TABLE t (x); PRAGMA mmap_size=1000000000; BEGIN")
    slow.executemany("INSERT INTO big VALUES (zeroblob(3900))", [()] * 30_000)
    slow.executescript("PRAGMA wal_checkpoint(TRUNCATE)")
    with ThreadPoolExecutor(1) as pool:
        for _ in range(30):
            slow.execute("SELECT sum(length(x)) FROM big").fetchall()
            quick.execute("UPDATE big SET x = randomblob(3900) WHERE rowid <= 20")
            checkpoint(quick, path)
            racing = pool.submit(checkpoint, slow, path)
            while not racing.done():
                written += writer.execute("INSERT INTO t VALUES (zeroblob(3000))").rowcount
            checkpoint(quick, path)
            assert quick.execute("SELECT count(*) FROM t").fetchall() == [(written,)]
    assert quick.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
