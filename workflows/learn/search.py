"""Search a collection's footage again with its model, the most promising files first.

It is a rerun like any other, so verdicts stay and nobody gets a second box. Each file keeps the detail, the rate and
the time range that its user chose. Footage that another model was named for is left as it is.
"""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row

from storage.queries import jobs, learning, sources
from storage.queries import tasks as stored_tasks
from storage.store import Store
from workflows import model_choice
from workflows.footage import shared_folder

FILES_AT_ONCE = 2000  # Verdicts wait while they are written.
_SETTINGS = ("pose_path", "detail", "rate", "start_s", "end_s")


class Lineage(NamedTuple):
    """The model in use, and the one that its first round started from."""

    name: str
    stock: str


def _footage(db: Connection, collection_id: int, lineage: Lineage) -> list[Row[Any]]:
    own = {*lineage, *learning.background_models(db, collection_id)}
    return [source for source in learning.searched_sources(db, collection_id) if source.model_name in own]


def has_footage_of(store: Store, collection_id: int, lineage: Lineage) -> bool:
    with store.db.read() as db:
        return learning.has_live_source(db, collection_id) or bool(_footage(db, collection_id, lineage))


def start(store: Store, collection_id: int, lineage: Lineage) -> None:
    """In place of any earlier search of the collection."""
    detector = model_choice.at_hand(model_choice.resolved(store, lineage.name)).detector
    model = {"model_name": detector.name, "model_path": shared_folder.weights_path(store, detector)}
    with store.db.read() as db:
        promise = learning.promise(db, collection_id)
        footage = [source for source in _footage(db, collection_id, lineage) if source.is_unfinished]
    footage.sort(key=lambda source: (source.kind != "photo", -promise.get(source.id, 0)))
    with store.db.write() as db:
        if collection_id not in sources.collection_names(db):
            return
        job_ids = {
            settings: jobs.create(db, collection_id=collection_id, background=True, **model, **dict(settings))
            for settings in dict.fromkeys(map(_settings, footage))
        }
    # Nothing takes these files until the task names their jobs.
    for first in range(0, len(footage), FILES_AT_ONCE):
        files = [_file(store, each, job_ids[_settings(each)], lineage) for each in footage[first:][:FILES_AT_ONCE]]
        with store.db.write() as db:
            if collection_id in sources.collection_names(db):
                learning.defer(db, files)
    with store.db.write() as db:
        if not (title := sources.collection_names(db).get(collection_id)):
            return
        learning.stop_searching(db, collection_id, but=[*job_ids.values()])
        asked = {"collection": collection_id, "jobs": list(job_ids.values()), **lineage._asdict()}
        stored_tasks.create(db, kind=stored_tasks.SEARCH, title=title, collection_id=collection_id, asked=asked)


def _settings(source: Row[Any]) -> Sequence[tuple[str, Any]]:
    return tuple((name, getattr(source, name)) for name in _SETTINGS)


def _file(store: Store, source: Row[Any], job_id: int, lineage: Lineage) -> dict[str, Any]:
    """A photo's `run_id` is that of the stock model, whose boxes then need not be found again."""
    is_photo = source.kind == "photo"
    return {
        "job_id": job_id,
        "name": source.name,
        "path": os.fsencode(store.relative(store.media.path(source.sha256))) if is_photo else b"",
        "source_id": None if is_photo else source.id,
        "run_id": source.run_id if is_photo and source.model_name == lineage.stock else None,
    }


def undo_rolled_back(store: Store) -> None:
    """Where a learned model was rolled back or deleted, the stock model's boxes go back on show."""
    with store.db.read() as db:
        searches = {task.collection_id: task.asked for task in stored_tasks.of_kind(db, stored_tasks.SEARCH)}
    choices = model_choice.choices(store) if searches else {}
    for key, asked in searches.items():
        if key and key in choices and asked["name"] != asked["stock"] == choices[key].name:
            start(store, key, Lineage(asked["stock"], asked["stock"]))
