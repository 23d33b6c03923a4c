"""A training in a process of its own, so that its memory comes back and a cancel stops it at once."""

import os
import subprocess
import sys
import threading
import time

from storage.queries import tasks as stored_tasks
from storage.store import Store
from workflows import tasks
from workflows.tasks import crashes
from workflows.train.trainings import lock_of
from workflows.worker.process import exit_after

POLL_S = 0.25


def perform_apart(store: Store, task_id: int) -> None:
    """In the worker. A process that is killed is started again, until the task has had its attempts."""

    def is_waiting() -> bool:
        with store.db.read() as db:
            return stored_tasks.is_waiting(db, task_id)

    while is_waiting():
        command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), str(task_id)]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as child:
            witness = crashes.Witness(store, child)
            while not witness.has_ended() and is_waiting():
                time.sleep(POLL_S)
            child.kill()
        if child.returncode == 1:
            tasks.fail(store, task_id, "Training stopped with an error. The terminal that started tinyspot shows it.")
    tasks.sweep(store)


def main() -> None:
    parent_id, task_id = map(int, sys.argv[1:])
    threading.Thread(target=exit_after, args=[parent_id], daemon=True).start()
    store = Store()
    with lock_of(store, task_id):
        tasks.perform(store, task_id)


if __name__ == "__main__":
    main()
