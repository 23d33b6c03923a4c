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
from storage.store import Store
from training.datasets.archive import parts_inside
from workflows import tasks
from workflows.accounts.typed_paths import require_under_roots, typed_path
from workflows.exchange import importing, overlap, summary
from workflows.names import checked_name, printable

MAX_PROBLEMS_KEPT = 500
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
    path, own, scratch = Path(read.result["path"]), Path(read.result["folder"]), store.media.scratch_path()
    if path.is_relative_to(own):
        move(own, scratch)
        scratch.touch()  # Or it would be swept as old.
        path = scratch / path.relative_to(own)
    else:
        require_under_roots(path)  # The preview may be days old.
    asked = {"path": str(path), "name": read.title, "scratch": str(scratch), "choice": choice}
    new_id = tasks.start(store, "import", read.title, None, asked)
    tasks.remove(store, task_id)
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
    dataset, path = importing.read(Path(asked["path"]), task.folder, name=asked["name"])
    met = overlap.survey(store, dataset, task.report)
    if asked["scratch"] and path.is_relative_to(asked["scratch"]):
        move(path, task.folder / path.name)
        path = task.folder / path.name
    found = summary.found_in(dataset)
    shown = replace(found, problems=_first(found.problems))
    where = {"path": str(path), "folder": str(task.folder), "uploaded": bool(asked["scratch"])}
    return {"found": asdict(shown), "overlap": met, **where}


def _store(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    dataset, _ = importing.read(Path(asked["path"]), task.folder, name=asked["name"])
    done = importing.store_dataset(store, dataset, report=task.report, **asked["choice"])
    problems = [printable(str(problem)) for problem in (*dataset.problems, *done.problems)]
    return {"lines": summary.stored(done), "problems": _first(problems), "collection": asked["choice"]["collection"]}


def _first(problems: list[str]) -> list[str]:
    more = len(problems) - MAX_PROBLEMS_KEPT
    return problems[:MAX_PROBLEMS_KEPT] + [f"And {more:,} more. tinyspot import --dry-run lists all."] * (more > 0)
