"""Nobody waits for learning, so it leaves the processor to whatever someone does wait for."""

import time
from collections.abc import Collection

from storage.queries import jobs
from storage.queries import tasks as stored_tasks
from storage.store import Store
from workflows.tasks.kinds import KINDS

POLL_S = 0.5
_ASKED_FOR = [name for name, kind in KINDS.items() if kind.queue and not kind.background]


def wait_for_others(store: Store, task_id: int, also: Collection[str] = ()) -> None:
    """Until no file and no user's task is waiting, nor a task of the kinds in `also`; or this task is cancelled."""
    while True:
        with store.db.read() as db:
            is_busy = jobs.waiting(db, 1) or stored_tasks.waiting(db, [*_ASKED_FOR, *also])
            if not is_busy or not stored_tasks.is_waiting(db, task_id):
                return
        time.sleep(POLL_S)
