"""DBOS queues that carry the ids of waiting rows to whichever worker has room.

The job and task tables say what is to be done. A queue only sees to it that one worker at a time does each row.
"""

import threading
import time
import traceback
from collections.abc import Callable, Sequence

from dbos import DBOS, DBOSClient, SetEnqueueOptions

from storage.errors import DiskTrouble
from storage.store import Store

APPLICATION = "tinyspot"
# A lane is woken whenever there is a reason. These are for what that misses.
POLL_S = 5.0
HAND_AGAIN_S = 5.0
# DBOS frees a workflow's place a moment after it returns.
WAKE_AFTER_S = (0.01, 0.05, 0.25, 1.0)


class Lane:
    """Does `perform` for row ids. `give_up` settles a row whose work met an unforeseen fault."""

    def __init__(
        self, name: str, at_once: int, perform: Callable[[int], None], give_up: Callable[[int, str], None]
    ) -> None:
        self.name, self.at_once, self._perform, self._give_up = name, at_once, perform, give_up
        self._handed_at: dict[int, float] = {}
        self._running: set[int] = set()

        @DBOS.workflow(name=name)
        def workflow(row_id: int) -> None:
            self._run(row_id)

        self._workflow = workflow

    def tend(self, waiting: Sequence[int]) -> None:
        """Queue the rows that are next. Any worker may: one that is queued or running is not queued again."""
        self._handed_at = {row_id: self._handed_at.get(row_id, -HAND_AGAIN_S) for row_id in waiting}
        for row_id, handed_at in self._handed_at.items():
            if row_id not in self._running and time.monotonic() - handed_at >= HAND_AGAIN_S:
                with SetEnqueueOptions(deduplication_id=str(row_id), duplication_policy="return-existing"):
                    DBOS.enqueue_workflow(self.name, self._workflow, row_id)
                self._handed_at[row_id] = time.monotonic()
                self.wake()

    def wake(self) -> bool:
        """False if it has no room, or nothing to take."""
        if due := len(self._running) < min(self.at_once, len(self._handed_at)):
            DBOS.wake_queue(self.name)
        return due

    def _run(self, row_id: int) -> None:
        self._running.add(row_id)
        try:
            self._perform(row_id)
        except DiskTrouble:
            raise  # The row is not to blame. It still waits, and is queued again.
        except Exception as error:  # noqa: BLE001
            traceback.print_exc()
            self._give_up(row_id, f"the worker failed on it: {error}")
        finally:
            self._running.discard(row_id)
            threading.Thread(target=self._fill, daemon=True).start()

    def _fill(self) -> None:
        for seconds in WAKE_AFTER_S:
            time.sleep(seconds)
            if not self.wake():
                return


def launch(store: Store, lanes: Sequence[Lane]) -> None:
    """From here on this process takes work from these lanes."""
    engine = store.db.queue_engine()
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
    for lane in lanes:
        client.register_queue(lane.name, worker_concurrency=lane.at_once, polling_interval_sec=POLL_S)
    client.destroy()
    DBOS.listen_queues([lane.name for lane in lanes])
    DBOS.launch()


def hand_on(workers: Callable[[], set[str]]) -> bool:
    """Queue again what was begun by any but these. True if there was some."""
    begun = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    # Asked for second: a worker joins before it begins anything.
    gone = {each.executor_id for each in begun if each.executor_id} - workers()
    return bool(gone and DBOS.recover_workflows(list(gone)))
