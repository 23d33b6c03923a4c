"""Make sure that a data folder has a worker, without loading the networks into this process."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from storage.errors import StorageError
from storage.queries import jobs, tasks
from storage.store import WORKER_LOCK, Store
from workflows.tasks import crashes
from workflows.worker import machines

CHECK_EVERY_S = 1.0
MAX_ERRORS = 3
BROKEN = "The worker keeps stopping with an error. The terminal that started tinyspot shows it."
LOCAL_ONLY = "--local-only"
CODE_FOLDER = Path(__file__).parents[2]


def worker_lock(store: Store) -> FileLock:
    return FileLock(store.folder / WORKER_LOCK, blocking=False)


def has_worker(store: Store) -> bool:
    """On this machine."""
    if store.db.is_shared:
        return machines.has_worker_here(store)
    try:
        with worker_lock(store):
            return False
    except Timeout:
        return True


def _spawn(store: Store, local_only: bool) -> subprocess.Popen[bytes]:
    path = os.pathsep.join(filter(None, [str(CODE_FOLDER), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "TINYSPOT_DATA": str(store.folder)}
    # -P keeps a `models` folder in the user's working folder from hiding ours.
    command = [sys.executable, "-P", "-m", "workflows.worker.process", str(os.getpid()), *[LOCAL_ONLY] * local_only]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment)


@contextmanager
def supervised_worker(store: Store, beside_others: bool = False, local_only: bool = False) -> Iterator[threading.Event]:
    """While inside, start a worker whenever this machine has none. The event is set if it cannot be kept running."""
    stop, broken = threading.Event(), threading.Event()

    def supervise() -> None:
        child, witness, errors = None, None, 0
        while True:
            if witness is None or witness.has_ended():
                # Status 1 is a Python exception. A file that crashes a decoder gives another, and is set aside.
                errors = errors + 1 if child and child.returncode == 1 else 0
                if errors >= MAX_ERRORS:
                    broken.set()
                    with suppress(StorageError), store.db.write() as db:
                        jobs.note_unfinished(db, BROKEN)
                child = witness = None
                # While the database's server is away, the question fails, and nothing is started.
                with suppress(StorageError):
                    if not has_worker(store) or beside_others:
                        child = _spawn(store, local_only)
                        witness = crashes.Witness(store, child)
            if stop.wait(CHECK_EVERY_S):
                break
        if child and child.poll() is None:
            child.kill()
            child.wait()
            with suppress(StorageError), store.db.write() as db:
                jobs.forgive_attempts(db)
                tasks.forgive_attempts(db)

    thread = threading.Thread(target=supervise, name="supervisor", daemon=True)
    thread.start()
    try:
        yield broken
    finally:
        stop.set()
        thread.join()
