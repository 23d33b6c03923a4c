"""A worker's process, which the supervisor starts."""

import os
import uuid

from filelock import Timeout

from models.engines import devices
from storage.store import WORKER_VARIABLE, Store
from workflows.tasks import child
from workflows.worker import machines
from workflows.worker.supervisor import AVOID_GPU, LOCAL_ONLY, worker_lock


def main(*options: str) -> None:
    os.environ[WORKER_VARIABLE] = f"tinyspot-{uuid.uuid4().hex}"
    if AVOID_GPU in options:
        os.environ[devices.AVOID_GPU] = "1"
    store = Store()
    lock = worker_lock(store)
    if store.db.is_shared:
        machines.join(store)
    else:
        try:
            lock.acquire()
        except Timeout:
            return
    from workflows.worker.main_loop import work  # Slow, and only the one that has the lock needs it.

    work(store, LOCAL_ONLY in options)
    os._exit(child.FAILED)  # With the lock still held, and without waiting for the files that other threads have.
