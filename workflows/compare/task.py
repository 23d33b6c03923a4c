"""Comparisons as tasks: those that a page hands to the worker, and those that the command has finished."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from base.errors import BadRequest
from base.files import move
from storage.queries import tasks as stored_tasks
from storage.store import Store
from workflows import confidence, library, tasks
from workflows.compare import scored_pictures
from workflows.compare.result import ComparisonRequest, ComparisonResult, ModelResult
from workflows.exchange.importing import name_for

KIND = stored_tasks.COMPARISON


def start(store: Store, request: ComparisonRequest) -> int:
    """The same comparison, if it is still under way, is not started twice."""
    if not request.models:
        raise BadRequest("Choose one model or more.")
    if request.dataset and not Path(request.dataset).exists():
        raise BadRequest(f"There is no such folder or zip: {request.dataset}")
    title = (
        name_for(Path(request.dataset))
        if request.dataset
        else library.collections(store).get(request.collection_id or 0)
    )
    if not title:
        raise BadRequest("Choose a collection that has complete frames.")
    with store.db.read() as db:
        for earlier in stored_tasks.of_kind(db, KIND):
            if (earlier.state, earlier.asked) == ("waiting", to_jsonable_python(request)):
                return int(earlier.id)
    return tasks.start(store, KIND, title, request.collection_id, request)


def as_stored(result: ComparisonResult) -> dict[str, Any]:
    return {**to_jsonable_python(result), "file": scored_pictures.INDEX}


def save_finished(store: Store, request: ComparisonRequest, result: ComparisonResult, folder: Path) -> None:
    """`folder` is moved, and becomes the task's."""
    values = {"asked": to_jsonable_python(request), "result": as_stored(result), "state": "done"}
    with store.db.write() as db:
        task_id = stored_tasks.create(db, kind=KIND, title=result.name, collection_id=request.collection_id, **values)
    tasks.folder_of(store, task_id).parent.mkdir(exist_ok=True)
    move(folder, tasks.folder_of(store, task_id))


def listed(store: Store) -> list[tasks.Task]:
    return tasks.of_kind(store, KIND)


def result_of(store: Store, task: tasks.Task) -> ComparisonResult:
    """With the figures at the thresholds that are in use now."""
    result = TypeAdapter(ComparisonResult).validate_python(task.result)

    def updated(row: ModelResult) -> ModelResult:
        threshold = confidence.of_model(store, row.sha256, result.collection_id)
        point = min(row.figures.curves.points, key=lambda point: abs(point.threshold - threshold))
        return replace(row, figures=replace(row.figures, in_use=point))

    return replace(result, rows=[updated(row) for row in result.rows])
