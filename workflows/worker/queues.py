"""DBOS queues that carry the ids of waiting rows to whichever worker has room.

The job and task tables say what is to be done. DBOS has one worker at a time do each row, tries again while the disk
is in trouble, and takes a row up again after a crash.
"""

import logging
import sys
import threading
from collections.abc import Callable, Sequence

from dbos import DBOS, DBOSClient, SetEnqueueOptions

from base import logs
from base.errors import GpuLost
from base.logs import log
from storage.errors import DiskTrouble
from storage.store import Store
from workflows.tasks import child

APPLICATION = "tinyspot"
RETRY_S = 5.0


class WorkQueue:
    """Does `perform` for row ids. `give_up` settles a row whose work met an unforeseen fault.

    A worker does `at_once` rows, and takes `ahead` more, which then begin without delay but are lost to other workers.
    DBOS looks for more every `poll_s`, at some milliseconds a look. The `name` is stored with unfinished work.
    """

    def __init__(
        self,
        store: Store,
        name: str,
        perform: Callable[[int], None],
        give_up: Callable[[int, str], None],
        at_once: int = 1,
        ahead: int = 0,
        poll_s: float = 2.0,
    ) -> None:
        self.name, self.at_once, self.ahead, self.poll_s = name, at_once, ahead, poll_s
        places = threading.Semaphore(at_once)
        self._waiting: Sequence[int] = []
        self._enqueued: set[int] = set()

        @DBOS.step(name=name, retries_allowed=True, interval_seconds=RETRY_S, backoff_rate=1, max_attempts=sys.maxsize)
        def settle(row_id: int) -> None:
            try:
                with places:
                    perform(row_id)
            except DiskTrouble as error:
                log.info("%s %d has to wait: %s", name, row_id, error)
                raise  # The row is not to blame.
            except GpuLost as error:
                child.leave_lost_gpu(error)
            except Exception as error:  # noqa: BLE001
                log.exception("The worker failed on %s %d.", name, row_id)
                give_up(row_id, f"the worker failed on it: {logs.redacted(str(error))}. {logs.details(store.folder)}")

        @DBOS.workflow(name=name, max_recovery_attempts=None)  # `crashes` keeps the count.
        def workflow(row_id: int) -> None:
            settle(row_id)
            self._enqueued.discard(row_id)  # A task that is resumed keeps its id.

        self._workflow = workflow

    def enqueue(self, waiting: Sequence[int]) -> None:
        """The rows that are next. Any worker may: one that is queued or running is not queued again."""
        self._enqueued.intersection_update(waiting)
        for row_id in waiting:
            if row_id not in self._enqueued:
                self._enqueued.add(row_id)
                with SetEnqueueOptions(deduplication_id=str(row_id), duplication_policy="return-existing"):
                    DBOS.enqueue_workflow(self.name, self._workflow, row_id)
        if waiting and waiting != self._waiting:
            DBOS.wake_queue(self.name)
        self._waiting = waiting


def launch(store: Store, queues: Sequence[WorkQueue]) -> None:
    """From here on this process takes work from these queues."""
    engine = store.db.queue_engine()
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # With none, DBOS keeps its errors from our log.
    DBOS(
        config={
            "name": APPLICATION,
            "system_database_engine": engine,
            # On SQLite both are fixed, so that a restart or an upgrade takes over what was left unfinished.
            "executor_id": store.db.worker or "local",
            "application_version": "2",
            "log_level": "ERROR",
        }
    )
    # Before the launch, after which DBOS would take a second to notice a new queue.
    DBOS.migrate(engine.url.render_as_string(hide_password=False))
    client = DBOSClient(system_database_engine=engine, application_name=APPLICATION)
    for queue in queues:
        client.register_queue(
            queue.name, worker_concurrency=queue.at_once + queue.ahead, polling_interval_sec=queue.poll_s
        )
    client.destroy()
    DBOS.listen_queues([queue.name for queue in queues])
    DBOS.launch()


def hand_on(workers: Callable[[], set[str]]) -> None:
    """Queue again what was begun by any but these."""
    begun = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    # Asked for second: a worker joins before it begins anything.
    if gone := {each.executor_id for each in begun if each.executor_id} - workers():
        log.info("Taking over the work of %s", ", ".join(gone))
        DBOS.recover_workflows(list(gone))
