"""The work of a training's task."""

import json
import shutil
import time
from typing import Any

from base import files
from storage.store import Store
from training.trainer.outcome import TrainingProgress
from workflows import tasks
from workflows.tasks import disk_space
from workflows.train import running
from workflows.train.trainings import CURVES, WORK, request_of

# In this long a training has saved its state.
SAVED_AFTER_S = 60


def run_task(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    folder, since = task.folder / WORK, time.monotonic()

    def plot(progress: TrainingProgress) -> None:
        nonlocal since
        files.write_progress(folder / CURVES, json.dumps([progress.loss, progress.ap50]))
        if progress.note != "Training":
            since = time.monotonic()
        elif time.monotonic() - since > SAVED_AFTER_S:
            since = time.monotonic()
            task.reset_attempts()

    def tell(note: str) -> None:
        task.report(0, note)

    if not task.has_reported():
        store.media.require_space(0)
    # The mark keeps a crash during the clearing up from training a second model.
    if not (mark := next(task.folder.glob("*.kept"), None)):
        folder.mkdir(exist_ok=True)
        model = disk_space.retry_when_full(
            store, lambda: running.run(store, request_of(asked), folder, task.report, plot), tell
        )
        (mark := task.folder / f"{model.id}.kept").touch()
    shutil.rmtree(folder, ignore_errors=True)
    return {"model": int(mark.stem)}
