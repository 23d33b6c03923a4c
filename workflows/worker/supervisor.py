"""Make sure that a data folder has a worker, without loading the networks into this process."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from base import logs
from storage.errors import StorageError
from storage.queries import jobs, tasks
from storage.store import WORKER_LOCK, Store
from workflows.tasks import child, crashes
from workflows.worker import machines

CHECK_EVERY_S = 1.0
MAX_ERRORS = 3
MAX_GPU_LOSSES = 3  # Within an hour. After that, workers use the CPU.
LOCAL_ONLY, AVOID_GPU = "--local-only", "--avoid-gpu"


def why_broken(store: Store) -> str:
    return f"The worker keeps stopping with an error. {logs.details(store.folder)}"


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


@contextmanager
def supervised_worker(store: Store, beside_others: bool = False, local_only: bool = False) -> Iterator[threading.Event]:
    """While inside, start a worker whenever this machine has none. The event is set if it cannot be kept running."""
    stop, broken = threading.Event(), threading.Event()

    def supervise() -> None:
        process, witness, errors = None, None, 0
        options, losses = [LOCAL_ONLY] * local_only, list[float]()
        while True:
            if witness is None or witness.has_ended():
                # A file that crashes a decoder gives another status, and is set aside.
                errors = errors + 1 if process and process.returncode == child.FAILED else 0
                if errors >= MAX_ERRORS:
                    broken.set()
                    with suppress(StorageError), store.db.write() as db:
                        jobs.note_unfinished(db, why_broken(store))
                if process and process.returncode == child.GPU_LOST:
                    losses = [at for at in losses if time.monotonic() - at < 3600] + [time.monotonic()]
                    options += [AVOID_GPU] * (len(losses) == MAX_GPU_LOSSES)
                process = witness = None
                # While the database's server is away, the question fails, and nothing is started.
                with suppress(StorageError):
                    if not has_worker(store) or beside_others:
                        process = child.start(store, "worker", "workflows.worker.process", *options)
                        witness = crashes.Witness(store, process)
            if stop.wait(CHECK_EVERY_S):
                break
        if process and process.poll() is None:
            process.kill()
            process.wait()
            with suppress(StorageError), store.db.write() as db:
                jobs.reset_attempts(db)
                tasks.reset_attempts(db)

    thread = threading.Thread(target=supervise, name="supervisor", daemon=True)
    thread.start()
    try:
        yield broken
    finally:
        stop.set()
        thread.join()
