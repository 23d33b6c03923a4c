"""A process that runs jobs and tasks. A data folder on SQLite has one, and on PostgreSQL any number.

Clients only write rows into the job and task tables. A worker hands the next few to DBOS, which runs them, and takes
them up again after a crash.
"""

import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial

from models.opencv import cv2
from storage.errors import DiskFull
from storage.queries import jobs
from storage.queries import tasks as stored_tasks
from storage.store import Store
from workflows import backlog, tasks
from workflows.detection.analyser import Analyser
from workflows.detection.late_posture import read_confirmed
from workflows.detection.networks import Networks
from workflows.footage import saved_frames, shared_folder
from workflows.train.process import perform_apart
from workflows.worker import machines, queues
from workflows.worker.queues import Lane

FILES_AT_ONCE = 2
# Queued beyond those, so that a worker never waits for its next file.
FILES_AHEAD = 2
LOOK_AROUND_S = 2.0
CHORES_EVERY_S = 1.0
CHORES_AGAIN_S = 10.0
TRAININGS = stored_tasks.TRAINING, stored_tasks.STUDY


class _Worker:
    """A lane's key is the kind of work, and the machine that it is tied to, if any."""

    def __init__(self, store: Store, networks: Networks, local_only: bool) -> None:
        self._store, self._workers, self._training = store, 1, threading.Lock()
        self.lanes: dict[tuple[str, str | None], Lane] = {}
        analyser, fail, here = Analyser(store, networks), partial(tasks.fail, store), store.db.machine
        # Each kind of task has its own, so that a long audit holds up no export.
        work = {kind: partial(tasks.perform, store) for kind in tasks.KINDS} | {"train": self._train}
        if not local_only:
            self.lanes["file", None] = Lane("file", FILES_AT_ONCE, analyser.process, analyser.refuse)
            self.lanes |= {(kind, None): Lane(kind, 1, perform, fail) for kind, perform in work.items()}
        if here:
            self.lanes["file", here] = Lane(f"file on {here}", 1, partial(shared_folder.bring, store), analyser.refuse)
            self.lanes |= {(kind, here): Lane(f"{kind} on {here}", 1, perform, fail) for kind, perform in work.items()}

    def tend(self) -> None:
        waiting: defaultdict[tuple[str, str | None], list[int]] = defaultdict(list)
        here = self._store.db.machine
        with self._store.db.read() as db:
            for machine in {None, here}:
                waiting["file", machine] = jobs.next_files(db, machine, (FILES_AT_ONCE + FILES_AHEAD) * self._workers)
            for task in stored_tasks.waiting(db, [*tasks.KINDS, *TRAININGS]):
                waiting["train" if task.kind in TRAININGS else task.kind, task.machine].append(task.id)
        for key, lane in self.lanes.items():
            lane.tend(waiting[key][: (lane.at_once + FILES_AHEAD) * self._workers])

    def look_around(self) -> None:
        """At the other workers."""
        self._workers = len(machines.workers(self._store)) or 1
        if queues.hand_on(partial(machines.workers, self._store)):
            for lane in self.lanes.values():
                lane.wake()

    def _train(self, task_id: int) -> None:
        with self._training:
            perform_apart(self._store, task_id)


def work(store: Store, local_only: bool = False) -> None:
    """Returns only after a fault. The caller holds the worker lock, or has joined the other workers."""
    with store.db.write() as db:
        if not store.db.is_shared:
            jobs.untie(db)
            stored_tasks.untie(db)
        in_use = {jobs.path_of(file, store.folder) for file in jobs.waiting(db)}
    store.media.sweep(in_use)
    # The networks keep every core busy, so long as the thread that feeds them never waits for Python or OpenCV.
    sys.setswitchinterval(0.0005)
    cv2.setNumThreads(0)
    networks, changed = Networks(), threading.Event()
    worker = _Worker(store, networks, local_only)
    queues.launch(store, list(worker.lanes.values()))
    chores = threading.Thread(target=_do_chores, args=[store, networks, changed], daemon=True)
    chores.start()
    looked_at = -LOOK_AROUND_S
    with store.db.watch() as wait_for_a_commit:
        while chores.is_alive():
            if store.db.is_shared and time.monotonic() - looked_at >= LOOK_AROUND_S:
                looked_at = time.monotonic()
                worker.look_around()
            worker.tend()
            if wait_for_a_commit(LOOK_AROUND_S):
                changed.set()


def _do_chores(store: Store, networks: Networks, changed: threading.Event) -> None:
    """What follows from verdicts and edits. Workers take turns, and the second finds it done."""
    while True:
        time.sleep(CHORES_EVERY_S)
        changed.clear()
        with store.db.lock("chores"):
            with suppress(DiskFull):
                backlog.finish(store)
            saved_frames.save_judged(store)
            with store.db.read() as db:
                idle = not jobs.waiting(db, 1)
            if idle:
                read_confirmed(store, networks)
        changed.wait(CHORES_AGAIN_S)
