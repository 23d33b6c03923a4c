"""An audit that the app asked for, done in the worker."""

import time
from typing import Any

from storage.queries import tasks as stored_tasks
from storage.store import Store
from workflows import library, model_choice, tasks
from workflows.audit import running
from workflows.detection import jobs

POLL_S = 0.2
MODEL_SHARE = 0.95


def start(store: Store, collection_id: int, model: str, detail: str) -> None:
    """In place of any earlier task for the collection."""
    if earlier := of(store, collection_id):
        tasks.remove(store, earlier.id)
    asked = {"collection": collection_id, "model": model, "detail": detail}
    tasks.start(store, "audit", library.collections(store)[collection_id], collection_id, asked)


def of(store: Store, collection_id: int) -> tasks.Task | None:
    with store.db.read() as db:
        ids = {row.id for row in stored_tasks.of_kind(db, "audit") if row.collection_id == collection_id}
    return next((task for task in tasks.of_kind(store, "audit") if task.id in ids), None)


def run_task(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    job_id = running.start_model(store, asked["collection"], model_choice.at_hand(asked["model"]), asked["detail"])
    try:
        while (job := jobs.progress(store, job_id)).waiting:
            done = f"Finding people: {job.total - job.waiting:,} of {job.total:,} photos"
            task.report(MODEL_SHARE * job.share, job.note or done)
            time.sleep(POLL_S)
    except Exception:
        jobs.cancel(store, job_id)
        raise
    running.finish(store, job, lambda share, note: task.report(MODEL_SHARE + (1 - MODEL_SHARE) * share, note))
    return {}
