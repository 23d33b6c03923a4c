"""An import from a page, in two tasks: one reads the set and shows it, and one stores what the user agreed to."""

import re
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from base.errors import BadRequest
from base.files import move
from storage.errors import NotFound, Unreachable
from storage.queries import tasks as stored_tasks
from storage.schema.rows import TaskRow
from storage.store import Store
from training.datasets.archive import parts_inside
from training.datasets.formats.dialects import DIALECTS, Ambiguous, format_of
from training.datasets.model import Dataset
from workflows import tasks
from workflows.accounts.typed_paths import require_under_roots, typed_path
from workflows.exchange import import_preview, importing, overlap, summary
from workflows.names import checked_name, printable

MAX_PROBLEMS_KEPT = 500
_PREVIEWS = ".previews"
_OVERLAP = TypeAdapter(overlap.Overlap)


def open_upload(store: Store, size: int) -> str:
    """Returns the key of a folder to upload into."""
    store.media.require_space(size)
    folder = store.media.scratch_path()
    folder.mkdir()
    return folder.name


def _upload_folder(store: Store, key: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{32}", key) or not (store.media.incoming / key).is_dir():
        raise NotFound("That upload has gone. Start it again.")
    return store.media.incoming / key


def upload_target(store: Store, key: str, name: str) -> Path:
    if not (parts := parts_inside(printable(name))):
        raise BadRequest("The file needs a name.")
    target = _upload_folder(store, key).joinpath(*parts)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def drop_upload(store: Store, key: str) -> None:
    shutil.rmtree(_upload_folder(store, key))


def read_upload(store: Store, key: str) -> int:
    folder = _upload_folder(store, key)
    first, *more = list(folder.iterdir()) or [folder]
    path, name = (folder, "Upload") if more else (first, importing.name_for(first))
    return tasks.start(store, "import", name, None, {"path": str(path), "name": name, "scratch": str(folder)})


def read_path(store: Store, typed: str) -> int:
    path = typed_path(typed)
    name = importing.name_for(path)
    return tasks.start(store, "import", name, None, {"path": str(path), "name": name, "scratch": None})


def effect_of(result: dict[str, Any], people: list[str]) -> overlap.ImportEffect:
    """As it was when the task read the set."""
    return overlap.ImportEffect(_OVERLAP.validate_python(result.get("overlap", [])), people)


def accept(
    store: Store,
    task_id: int,
    collection: str,
    people: list[str],
    verified: bool,
    by: str | None = None,
    may_replace: int | None = None,
) -> int:
    """Store what a finished task has read, in a task that takes its place. See `importing.store_dataset`."""
    with store.db.read() as db:
        read = stored_tasks.get(db, task_id)
    if read.result["found"]["counts"] and not people:
        raise BadRequest("Choose the classes that are people.")
    choice: dict[str, object] = {
        "collection": checked_name(collection),
        "people": people,
        "verified": verified,
        "by": by,
    }
    choice["may_replace"] = may_replace
    return _follow(store, read, {"format": read.result.get("format"), "choice": choice})


def read_as(store: Store, task_id: int, dialect: str) -> int:
    """Read a finished task's set again, in a task that takes its place."""
    with store.db.read() as db:
        read = stored_tasks.get(db, task_id)
    if dialect not in read.result.get("dialects", {}):
        raise BadRequest("Those labels cannot be read in that way.")
    return _follow(store, read, {"format": dialect, "uploaded": read.result["uploaded"]})


def previews(result: dict[str, Any]) -> list[tuple[str, bytes]]:
    """Each drawn picture with its caption. There are none once the task has been followed by another."""
    folder = Path(result["folder"], _PREVIEWS)
    try:
        return [(text, (folder / f"{place}.jpg").read_bytes()) for place, text in enumerate(result.get("captions", []))]
    except OSError:
        return []


def _follow(store: Store, read: TaskRow, more: dict[str, Any]) -> int:
    path, own, scratch = Path(read.result["path"]), Path(read.result["folder"]), store.media.scratch_path()
    if path.is_relative_to(own):
        move(own, scratch)
        scratch.touch()  # Or it would be swept as old.
        path = scratch / path.relative_to(own)
    else:
        require_under_roots(path)  # The preview may be days old.
    asked = {"path": str(path), "name": read.title, "scratch": str(scratch), **more}
    new_id = tasks.start(store, "import", read.title, None, asked)
    tasks.remove(store, read.id)
    return new_id


def run_task(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    task.report(0, "Reading the labels")
    try:
        result = _store(store, asked, task) if "choice" in asked else _read(store, asked, task)
    except Unreachable:
        raise  # The task is run again, and needs its upload.
    except Exception:  # Not on the worker's way out, when the task will be run again.
        _clear(asked)
        raise
    _clear(asked)
    return result


def _clear(asked: dict[str, Any]) -> None:
    if asked["scratch"]:
        shutil.rmtree(asked["scratch"], ignore_errors=True)


def _read(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    """What was uploaded or unpacked ends up in the task's folder, so that removing the task deletes it."""
    path = importing.unpacked(Path(asked["path"]), task.folder, asked["name"])
    try:
        dataset, _ = importing.read(path, task.folder, asked.get("format"), asked["name"])
    except Ambiguous as error:
        result: dict[str, Any] = {
            "doubt": printable(error.doubt),
            "dialects": {name: DIALECTS[name] for name in error.dialects},
        }
    except BadRequest as error:
        if not (tried := asked.get("format")):
            raise
        # The upload is kept, for another reading to be tried.
        result = {"doubt": str(error), "dialects": _dialects(format_of(tried)), "format": tried}
    else:
        result = _shown(store, dataset, task) | {"format": asked.get("format")}
    if asked["scratch"] and path.is_relative_to(asked["scratch"]):
        move(path, task.folder / path.name)
        path = task.folder / path.name
    uploaded = asked.get("uploaded", bool(asked["scratch"]))
    return result | {"path": str(path), "folder": str(task.folder), "uploaded": uploaded}


def _shown(store: Store, dataset: Dataset, task: tasks.Running) -> dict[str, Any]:
    found, sheets = summary.found_in(dataset), import_preview.drawn(dataset)
    (folder := task.folder / _PREVIEWS).mkdir()
    for place, (_, jpeg) in enumerate(sheets):
        (folder / f"{place}.jpg").write_bytes(jpeg)
    return {
        "found": asdict(replace(found, problems=_first(found.problems))),
        "overlap": overlap.survey(store, dataset, task.report),
        "captions": [caption for caption, _ in sheets],
        "dialects": _dialects(dataset.format),
    }


def _dialects(format_name: str) -> dict[str, str]:
    return {name: meaning for name, meaning in DIALECTS.items() if format_of(name) == format_name}


def _store(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    dataset, _ = importing.read(Path(asked["path"]), task.folder, asked.get("format"), asked["name"])
    done = importing.store_dataset(store, dataset, report=task.report, **asked["choice"])
    problems = [printable(str(problem)) for problem in (*dataset.problems, *done.problems)]
    return {"lines": summary.stored(done), "problems": _first(problems), "collection": asked["choice"]["collection"]}


def _first(problems: list[str]) -> list[str]:
    more = len(problems) - MAX_PROBLEMS_KEPT
    return problems[:MAX_PROBLEMS_KEPT] + [f"And {more:,} more. tinyspot import --dry-run lists all."] * (more > 0)
