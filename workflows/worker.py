"""The one process of a data folder that runs jobs and tasks.

Clients only write rows into the job and task tables. The worker hands a few at a time to DBOS, which runs
them, and takes them up again after a crash.
"""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from dbos import DBOS, SetWorkflowID, WorkflowHandle

from storage import jobs
from storage import tasks as stored_tasks
from storage.store import Store
from workflows import keeping, tasks
from workflows.analysis.analyser import Analyser
from workflows.late_posture import read_confirmed
from workflows.learn.process import perform_apart
from workflows.networks import Networks

POLL_S = 0.1
CHORES_EVERY_S = 1.0
FILES_AT_ONCE = 2
FILES_AHEAD = 6


class _Lane:
    """A DBOS queue that does `perform` for row ids. `give_up` settles a row whose work met an unforeseen fault."""

    def __init__(
        self, store: Store, name: str, perform: Callable[[int], None], give_up: Callable[[int, str], None]
    ) -> None:
        @DBOS.workflow(name=name)
        def workflow(store_id: str, row_id: int) -> None:
            if store_id == store.id:
                DBOS.run_step({"name": name}, perform, row_id)

        self._store, self._name, self._workflow, self._give_up = store, name, workflow, give_up
        self._handed: dict[int, WorkflowHandle[None]] = {}

    def open(self, at_once: int, poll_s: float = 0.5) -> None:
        self._queue = DBOS.register_queue(self._name, worker_concurrency=at_once, polling_interval_sec=poll_s)

    def tend(self, waiting: Sequence[int]) -> None:
        self._handed = {row_id: self._handed.get(row_id) or self._hand_over(row_id) for row_id in waiting}
        if waiting and (status := self._handed[waiting[0]].get_status()).status not in ("ENQUEUED", "PENDING"):
            self._give_up(waiting[0], f"the worker failed on it: {status.error or status.status}")

    def _hand_over(self, row_id: int) -> WorkflowHandle[None]:
        with SetWorkflowID(f"{self._store.id}-{self._name}-{row_id}"):
            return self._queue.enqueue(self._workflow, self._store.id, row_id)


def work(store: Store) -> None:
    """Run for ever. The caller holds the worker lock."""
    with store.db.read() as db:
        store.media.sweep({jobs.path_of(file) for file in jobs.waiting(db)})
    networks = Networks()
    analyser = Analyser(store, networks)
    DBOS(
        config={
            "name": "tinyspot",
            "system_database_url": f"sqlite:///{store.folder / 'jobs.sqlite'}",
            # Fixed, so that a restart or an upgrade takes over what was left unfinished.
            "executor_id": "local",
            "application_version": "1",
            "log_level": "ERROR",
        }
    )
    file_lane = _Lane(store, "analyse", analyser.process, analyser.refuse)
    task_lane = _Lane(store, "task", partial(tasks.perform, store), partial(tasks.fail, store))
    training_lane = _Lane(store, "train", partial(perform_apart, store), partial(tasks.fail, store))
    chores = threading.Thread(target=_do_chores, args=[store, networks], daemon=True)
    DBOS.launch()
    try:
        file_lane.open(FILES_AT_ONCE, POLL_S / 2)
        task_lane.open(1)
        training_lane.open(1)
        chores.start()
        while chores.is_alive():
            with store.db.read() as db:
                files, task_ids = jobs.waiting(db, FILES_AHEAD), stored_tasks.next_waiting(db, tasks.KINDS)
                training_ids = stored_tasks.next_waiting(db, [stored_tasks.TRAINING, stored_tasks.STUDY])
            file_lane.tend([file.id for file in files])
            task_lane.tend(task_ids)
            training_lane.tend(training_ids)
            time.sleep(POLL_S)
        raise SystemExit(1)
    finally:
        DBOS.destroy()


def _do_chores(store: Store, networks: Networks) -> None:
    """What follows from verdicts."""
    while True:
        time.sleep(CHORES_EVERY_S)
        keeping.keep_judged(store)
        with store.db.read() as db:
            idle = not jobs.waiting(db, 1)
        if idle:
            read_confirmed(store, networks)
