"""A worker process that lasts as long as the app or command that started it, whose id is its first argument."""

import os
import signal
import sys
import threading
import time
import traceback
import uuid
from contextlib import suppress

import psutil
from filelock import Timeout

from storage.errors import StorageError
from storage.store import WORKER_VARIABLE, Store
from workflows.worker import machines
from workflows.worker.supervisor import LOCAL_ONLY, worker_lock


def exit_after(parent_id: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    # Stopping dead is safe: the next worker takes up unfinished files.
    os._exit(0)


def _work() -> None:
    os.environ[WORKER_VARIABLE] = f"tinyspot-{uuid.uuid4().hex}"
    store = Store()
    lock = worker_lock(store)
    if store.db.is_shared:
        machines.join(store)
    else:
        try:
            lock.acquire()
        except Timeout:
            os._exit(0)
    from workflows.worker.main_loop import work

    try:
        work(store, LOCAL_ONLY in sys.argv)
    except StorageError as error:
        print(f"tinyspot: {error}", file=sys.stderr)
    except Exception:  # noqa: BLE001
        traceback.print_exc()
    # With the lock still held, and without waiting for the files that other threads have.
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_after, args=[int(sys.argv[1])], daemon=True).start()
    try:
        _work()
    except StorageError as error:
        sys.exit(f"tinyspot: {error}")


if __name__ == "__main__":
    main()
