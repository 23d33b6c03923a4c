import signal
import socket
import subprocess
import sys
import traceback
from datetime import timedelta

import psutil
import pytest
from sqlalchemy import text, update

from storage.backends import roster
from storage.backends.postgres_cache import SharedCache
from storage.errors import StorageError, Unreachable
from storage.queries import sources
from storage.schema.machines import workers
from storage.store import WORKER_VARIABLE, Store
from tests.support.fixtures import eventually
from tests.support.postgres import PASSWORD


@pytest.fixture
def store(postgres, tmp_path):
    return Store(tmp_path / "data")


def test_a_folder_goes_with_one_database(store, postgres, tmp_path, monkeypatch):
    with pytest.raises(StorageError, match="Check that the shared folder is mounted"):
        Store(tmp_path / "not mounted")
    assert Store(store.folder.rename(tmp_path / "mounted elsewhere")).id == store.id

    monkeypatch.delenv("TINYSPOT_DATABASE_URL")
    with pytest.raises(StorageError, match="Set TINYSPOT_DATABASE_URL"):
        Store(tmp_path / "mounted elsewhere")
    own = Store(tmp_path / "own")
    monkeypatch.setenv("TINYSPOT_DATABASE_URL", postgres)
    with pytest.raises(StorageError, match="a database of its own"):
        Store(own.folder)


def test_no_message_shows_the_password(postgres, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        for url, cause in {
            f"postgresql://ann:{PASSWORD}@{place}/a": "cannot be reached",
            f"postgresql://{place}/a?password={PASSWORD}": "cannot be reached",
            f"{postgres}_missing": "does not exist",
            postgres.replace(PASSWORD, f"{PASSWORD}x"): "authentication failed",
            f"postgresql://ann:p@{PASSWORD}@{place}/a": "must look like",
            f"postgresql://ann:{PASSWORD}/a": "must look like",
            f"mysql://ann:{PASSWORD}@{place}/a": "must look like",
            PASSWORD: "must look like",
        }.items():
            monkeypatch.setenv("TINYSPOT_DATABASE_URL", url)
            with pytest.raises(StorageError, match=cause) as raised:
                Store(tmp_path)
            assert PASSWORD not in "".join(traceback.format_exception(raised.value))


def test_the_app_outlasts_its_connections_and_a_watcher_is_told(store):
    with store.db.watch() as wait, store.db.direct() as db:
        store.set_setting("a", "before")
        others = "datname = current_database() AND pid != pg_backend_pid()"
        db.execute(text(f"SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE {others}"))
        with pytest.raises(Unreachable, match="cannot be reached"):
            while wait(30):
                pass
    for value in ("after", "again"):
        store.set_setting("a", value)
        assert store.setting("a", "") == value


def test_the_cache_is_shared_and_capped(store, monkeypatch):
    monkeypatch.setattr("storage.backends.postgres_cache.TRIM_EVERY_S", 0)
    cache = SharedCache(store.db, store.id, cap_bytes=20_000)
    for number in range(40):
        cache.put(number, {str(number): bytes(1000), "same": bytes([number])})
    other = Store(store.folder).cache
    assert set(other.get(["0", "38", "39", "never"])) == {"38", "39"}
    other.forget([38])
    assert set(cache.get(["38", "39"])) == {"39"}
    assert not (store.folder / "cache").exists()


SLEEPER = """
import os, signal, sys
from contextlib import suppress
from storage.backends import roster
from storage.queries import sources
from storage.errors import Unreachable
from storage.store import Store

store = Store()
with store.db.direct() as db:
    roster.join(db, store.db.worker, "other")
with suppress(Unreachable), store.db.lock("video 1"), store.db.write() as db:
    sources.ensure_collection(db, "begun before")
    os.kill(os.getpid(), signal.SIGSTOP)
with store.db.write() as db:
    sources.ensure_collection(db, "begun after")
"""


@pytest.mark.slow
def test_a_worker_that_is_paused_while_writing_holds_nobody_up_and_stores_nothing(store, monkeypatch):
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    monkeypatch.setenv(WORKER_VARIABLE, "sleeper")
    with subprocess.Popen([sys.executable, "-c", SLEEPER]) as sleeper:
        try:
            eventually(lambda: psutil.Process(sleeper.pid).status() == psutil.STATUS_STOPPED)
            with store.db.direct() as db:
                roster.drop_the_dead(db)
                assert roster.members(db) == {"sleeper"}
                db.execute(update(workers).values(seen_at=workers.c.seen_at - timedelta(seconds=roster.SILENT_S)))
                roster.drop_the_dead(db)
            with store.db.lock("video 1"), store.db.write() as db:
                sources.ensure_collection(db, "meanwhile")
        finally:
            sleeper.send_signal(signal.SIGCONT)
    assert sleeper.returncode == roster.DROPPED
    with store.db.read() as db:
        assert list(sources.collection_names(db).values()) == ["meanwhile"]
