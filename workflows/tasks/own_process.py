"""Do a task in a process of its own."""

import os
import time
from contextlib import nullcontext

import psutil

from base import logs
from storage.queries import tasks as stored_tasks
from storage.store import Store
from workflows import tasks
from workflows.tasks import child, crashes

POLL_S = 0.25
LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)


def perform(store: Store, task_id: int, name: str) -> None:
    """In the worker. A process that is killed is started again, until the task has had its attempts."""

    def is_waiting() -> bool:
        with store.db.read() as db:
            return stored_tasks.is_waiting(db, task_id)

    while is_waiting():
        with child.start(store, name, __name__, task_id) as process:
            try:
                witness = crashes.Witness(store, process)
                while not witness.has_ended() and is_waiting():
                    time.sleep(POLL_S)
            finally:
                process.kill()
        if process.returncode == child.FAILED:
            tasks.fail(store, task_id, f"It stopped with an error. {logs.details(store.folder)}")
    tasks.sweep(store)


def main(task: str) -> None:
    store, task_id = Store(), int(task)
    if kind := tasks.waiting_kind(store, task_id):
        if kind.background:
            psutil.Process().nice(LOW_PRIORITY)
            # PyTorch's threads spin while they wait for each other, which doubles a step beside any other work.
            os.environ.setdefault("GOMP_SPINCOUNT", "10000")
        with tasks.lock_of(store, task_id) if kind.keeps_folder else nullcontext():
            tasks.perform(store, task_id)
