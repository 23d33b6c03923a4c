"""Go through the files of a search, one at a time, whenever nothing else needs the processor."""

from typing import Any

from storage.queries import jobs, learning
from storage.queries import tasks as stored_tasks
from storage.store import Store
from workflows import tasks
from workflows.confidence import DEFAULT_CONFIDENCE
from workflows.detection.analyser import Analyser
from workflows.detection.networks import Networks
from workflows.learn import giving_way


def run_task(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    analyser = Analyser(store, Networks())
    while True:
        giving_way.wait_for_others(store, task.id, also=[stored_tasks.LEARNING])
        with store.db.read() as db:
            file, share = learning.next_deferred(db, asked["jobs"])
            result = stored_tasks.get(db, task.id).result or {"finds": 0}
        if file is None:
            return result
        task.report(share, "Searching again")
        analyser.process(file.id)
        with store.db.read() as db:
            finds = learning.count_new_finds(db, file.id, DEFAULT_CONFIDENCE)
        with store.db.write() as db:
            # A file that is unfinished gave way, which is no failure.
            if not jobs.change_file(db, file.id, attempts=0):
                stored_tasks.change_waiting(db, task.id, attempts=1, result={"finds": result["finds"] + finds})
