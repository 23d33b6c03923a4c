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

from models.engines import devices
from models.environment import core_count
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
from workflows.ground import upkeep
from workflows.learn import schedule
from workflows.tasks import own_process
from workflows.tasks.kinds import KINDS
from workflows.video import occupancy
from workflows.worker import machines, queues
from workflows.worker.queues import WorkQueue

# With a graphics card the cores only decode and store, and the tiles of the files under way share its batches.
FILES_AT_ONCE = min(max(core_count(), 2), 6) if devices.may_have_gpu() else 2
# Queued beyond those, so that a worker never waits for its next file.
FILES_AHEAD = 2
LOOK_AROUND_S = 2.0
CHORES_EVERY_S = 1.0
CHORES_AGAIN_S = 10.0
# How long the other chores wait for the map's.
MAP_TURN_S = 5.0
# Among several workers none takes work ahead, as another may be idle. Each looks for its next file this often.
SHARED_POLL_S = 0.05
FILES = "file"


class _Worker:
    """A queue's key is its name, and the machine that it is tied to, if any."""

    def __init__(self, store: Store, networks: Networks, local_only: bool) -> None:
        self._store, self._workers = store, 1
        self._one_process = {kind.queue: threading.Lock() for kind in KINDS.values() if kind.queue}
        self.queues: dict[tuple[str | None, str | None], WorkQueue] = {}
        analyser, here = Analyser(store, networks), store.db.machine
        queue = partial(WorkQueue, store, ahead=0 if here else FILES_AHEAD)
        if not local_only:
            file_queue = partial(queue, poll_s=SHARED_POLL_S) if here else queue
            self.queues[FILES, None] = file_queue(FILES, analyser.process, analyser.refuse, FILES_AT_ONCE)
        if here:
            copy_in = partial(shared_folder.copy_in, store)
            self.queues[FILES, here] = queue(f"{FILES} on {here}", copy_in, analyser.refuse, ahead=FILES_AHEAD)
        for machine in [machine for _, machine in self.queues]:
            for name in self._one_process:
                stored_name = f"{name} on {machine}" if machine else name
                self.queues[name, machine] = queue(stored_name, self._perform, partial(tasks.fail, store))

    def enqueue(self) -> None:
        waiting: defaultdict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        most = (FILES_AT_ONCE + FILES_AHEAD) * self._workers
        with self._store.db.read() as db:
            for machine in {None, self._store.db.machine}:
                waiting[FILES, machine] = jobs.next_files(db, machine, most)
            for task in stored_tasks.waiting(db, KINDS):
                waiting[KINDS[task.kind].queue, task.machine].append(task.id)
        for key, queue in self.queues.items():
            queue.enqueue(waiting[key][:most])

    def look_around(self) -> None:
        """At the other workers."""
        self._workers = len(machines.workers(self._store)) or 1
        queues.hand_on(partial(machines.workers, self._store))

    def _perform(self, task_id: int) -> None:
        if not (kind := tasks.waiting_kind(self._store, task_id)) or not kind.queue:
            return
        if kind.own_process:
            with self._one_process[kind.queue]:
                own_process.perform(self._store, task_id, kind.queue)
        else:
            tasks.perform(self._store, task_id)


def work(store: Store, local_only: bool = False) -> None:
    """Returns only after a fault. The caller holds the worker lock, or has joined the other workers."""
    with store.db.read() as db:
        in_use = {jobs.path_of(file, store.folder) for file in jobs.waiting(db)}
    store.media.sweep(in_use)
    # The networks keep every core busy, so long as the thread that feeds them never waits for Python or OpenCV.
    sys.setswitchinterval(0.0005)
    cv2.setNumThreads(0)
    networks, changed = Networks(), threading.Event()
    worker = _Worker(store, networks, local_only)
    queues.launch(store, list(worker.queues.values()))
    chores = threading.Thread(target=_do_chores, args=[store, networks, changed], name="chores", daemon=True)
    chores.start()
    looked_at = -LOOK_AROUND_S
    with store.db.watch() as wait_for_a_commit:
        while chores.is_alive():
            if store.db.is_shared and time.monotonic() - looked_at >= LOOK_AROUND_S:
                looked_at = time.monotonic()
                worker.look_around()
            worker.enqueue()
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
            with suppress(DiskFull):
                schedule.begin_due(store)
            with store.db.read() as db:
                idle = not jobs.waiting(db, 1)
            with suppress(DiskFull):
                # Placing comes first, so that the map is not empty while a long backlog is compared.
                upkeep.catch_up(store, seconds=MAP_TURN_S, checking=False)
                if idle:
                    upkeep.catch_up(store, seconds=MAP_TURN_S)
            if idle:
                read_confirmed(store, networks)
                occupancy.catch_up(store)
        changed.wait(CHORES_AGAIN_S)
