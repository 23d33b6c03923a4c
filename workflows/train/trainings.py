"""Start and follow trainings. Each is a task, which the worker does for the app and a command does for itself."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import Timeout

from base.errors import BadRequest
from storage.errors import NotFound
from storage.queries import tasks as stored_tasks
from storage.store import Store
from training.trainer.outcome import CurvePoint
from workflows import library, tasks
from workflows.exchange.importing import name_for
from workflows.labelled.starters import STARTERS
from workflows.train import registry
from workflows.train.request import TrainingData, TrainingRequest

# A folder in the task's own, and what is in that.
WORK, CURVES, STATE, NEW_MODEL = "work", "curves.json", "state", "new.pt"


@dataclass(frozen=True)
class Training:
    """One that is under way, or else has failed with an `error`."""

    id: int
    title: str
    request: TrainingRequest
    by_command: bool
    share: float
    note: str | None
    error: str | None


def _asked(request: TrainingRequest) -> dict[str, Any]:
    """Flat, so that storage can tell which collections and models it uses."""
    return {name: value for name, value in asdict(request).items() if name != "data"} | asdict(request.data)


def request_of(asked: dict[str, Any]) -> TrainingRequest:
    rest = dict(asked)
    data = {name: rest.pop(name, default) for name, default in asdict(TrainingData()).items()}
    return TrainingRequest(TrainingData(**data), **rest)


def start(store: Store, request: TrainingRequest, by_command: bool = False) -> int:
    """In place of the finished ones, and of those that failed with nothing saved."""
    data, names = request.data, library.collections(store)
    if data.starter and not (data.dataset or STARTERS[data.starter].urls):
        raise BadRequest(f"{STARTERS[data.starter].title}: {STARTERS[data.starter].download}")
    title = ", ".join(names[key] for key in data.collections if key in names)
    title = title or (STARTERS[data.starter].title if data.starter else name_for(Path(data.dataset or "")))
    with store.db.write() as db:
        for earlier in stored_tasks.trainings(db):
            # A command may be about to read its result.
            is_over = earlier.state != "waiting" and earlier.kind == stored_tasks.TRAINING
            if is_over and not (earlier.error and has_saved(store, earlier.id)):
                stored_tasks.remove(db, earlier.id)
    kind = stored_tasks.COMMAND_TRAINING if by_command else stored_tasks.TRAINING
    return tasks.start(store, kind, title, None, _asked(request))


def unfinished(store: Store) -> list[Training]:
    """Newest first."""
    with store.db.read() as db:
        rows = stored_tasks.trainings(db)
    return [
        Training(
            row.id, row.title, request_of(row.asked), row.kind != stored_tasks.TRAINING, row.share, row.note, row.error
        )
        for row in rows
        if row.state != "done"
    ]


def is_running(store: Store, task_id: int) -> bool:
    try:
        with tasks.lock_of(store, task_id).acquire(blocking=False):
            return False
    except Timeout:
        return True


def has_saved(store: Store, task_id: int) -> bool:
    """Whether its folder holds training that would otherwise have to be done again."""
    return bool(finished_model(store, task_id)) or any(_work(store, task_id).glob(f"{STATE}/*.state"))


def finished_model(store: Store, task_id: int) -> Path | None:
    """Of a training that stopped while the model was being scored."""
    file = _work(store, task_id) / NEW_MODEL
    return file if file.is_file() else None


def _work(store: Store, task_id: int) -> Path:
    return tasks.folder_of(store, task_id) / WORK


def interrupted(store: Store) -> list[Training]:
    """Those that can be resumed, newest first: commands that were stopped, and any that failed with work saved."""
    return [
        each
        for each in unfinished(store)
        if (has_saved(store, each.id) if each.error else each.by_command) and not is_running(store, each.id)
    ]


def resume(store: Store, task_id: int, by_command: bool = False) -> None:
    """It does nothing to one that is under way again."""
    if task_id in [each.id for each in interrupted(store)]:
        with store.db.write() as db:
            stored_tasks.resume(db, task_id, stored_tasks.COMMAND_TRAINING if by_command else stored_tasks.TRAINING)


def what_is_kept(store: Store, task_id: int) -> str:
    file = finished_model(store, task_id)
    return f"Its finished model is kept, as {file}." if file else "What it has learnt so far is kept."


def perform_here(store: Store, task_id: int, report: tasks.Report) -> registry.RegisteredModel:
    """For a command. An interrupted task stays, and so does one that fails with work saved."""
    with tasks.lock_of(store, task_id):
        tasks.Running(store, task_id).reset_attempts()
        tasks.perform(store, task_id, report)
    try:
        with store.db.read() as db:
            done = stored_tasks.get(db, task_id)
    except NotFound as error:
        raise BadRequest("The training was cancelled in the app.") from error
    if done.error and has_saved(store, task_id):
        raise BadRequest(f"{done.error}\n{what_is_kept(store, task_id)} To go on: tinyspot train --resume")
    tasks.remove(store, task_id)
    if done.error:
        raise BadRequest(done.error)
    return registry.get(store, done.result["model"])


def curves(store: Store, task_id: int) -> tuple[list[CurvePoint], list[CurvePoint]]:
    """Loss and AP50 so far."""
    try:
        loss, ap50 = json.loads((_work(store, task_id) / CURVES).read_bytes())
    except FileNotFoundError:
        return [], []
    return loss, ap50
