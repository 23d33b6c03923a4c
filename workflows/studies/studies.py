"""Start and follow studies. Each is a task, which the worker does for the app and a command does for itself."""

import os
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout
from pydantic import TypeAdapter

from base.errors import BadRequest
from models.weights import check_usable
from storage.errors import NotFound
from storage.queries import tasks as stored_tasks
from storage.schema.rows import TaskRow
from storage.store import Store
from training.studies.design import Design, Study, read_study
from training.studies.runs import StudyRun
from workflows import library, model_choice, tasks
from workflows.names import checked_name, printable
from workflows.train import request
from workflows.train.trainings import is_running

# In the task's folder. It has a file for each run, named after everything that its result depends on.
RUNS = "runs"
DESIGN, RUN = TypeAdapter(Design), TypeAdapter(StudyRun)


class Paused(Exception):
    """As many runs as were asked for are done, and more remain."""


@dataclass(frozen=True)
class Started:
    id: int
    design: Design
    by_command: bool
    state: str
    share: float
    note: str | None
    error: str | None


def design_in(store: Store, file: Path) -> Design:
    try:
        with file.open("rb") as opened:
            study = read_study(opened, printable(file.name))
    except OSError as error:
        raise BadRequest(f"{file} cannot be read: {error.strerror}.") from error
    return design(store, study, file.parent)


def design(store: Store, study: Study, home: Path) -> Design:
    """Check all that can be checked without reading the pictures. The study's paths start from `home`."""

    def placed(text: str) -> str:
        return os.path.abspath(home / os.path.expanduser(text))  # noqa: PTH100, PTH111  (Path's keep "..", and raise)

    paths = {part: placed(text) for part, text in (("dataset", study.dataset), ("val", study.val)) if text}
    for part, path in paths.items():
        if not Path(path).exists() or path != printable(path):
            raise BadRequest(printable(f"The study's {part}, {path}, cannot be found."))
    _collection_ids(store, study)
    model = placed(study.model) if study.model.endswith(".pt") and Path(placed(study.model)).is_file() else study.model
    check_usable(model_choice.resolved(store, model))
    recipe = study.recipe if study.recipe in request.recipes(store) else placed(study.recipe)
    changes = paths | {"model": model, "title": printable(study.title)}
    made = Design(study.model_copy(update=changes), request.recipe_named(store, recipe))
    _ = made.trials  # Raises if the design cannot be laid out.
    return made


def _collection_ids(store: Store, study: Study) -> list[int]:
    ids = {name: key for key, name in library.collections(store).items()}
    names = list(dict.fromkeys(map(checked_name, study.collections)))
    if unknown := [name for name in names if name not in ids]:
        raise BadRequest(f"There is no collection called {unknown[0]!r}. There is: {', '.join(ids) or 'none'}.")
    return [ids[name] for name in names]


def start(store: Store, design: Design, by_command: bool = False) -> int:
    """The same study, if it is still under way, is not started twice."""
    kind = stored_tasks.COMMAND_STUDY if by_command else stored_tasks.STUDY
    for earlier in listed(store):
        if (earlier.design, earlier.state, earlier.by_command) == (design, "waiting", by_command):
            return earlier.id
    asked = {"design": DESIGN.dump_python(design), "collections": _collection_ids(store, design.study)}
    return tasks.start(store, kind, design.study.title, None, asked)


def listed(store: Store) -> list[Started]:
    """Newest first."""
    with store.db.read() as db:
        return [_started(row) for row in stored_tasks.studies(db)]


def _started(row: TaskRow) -> Started:
    design = DESIGN.validate_python(row.asked["design"])
    return Started(row.id, design, row.kind != stored_tasks.STUDY, row.state, row.share, row.note, row.error)


def is_stopped(store: Store, study: Started) -> bool:
    """Whether it waits for its command to be given again."""
    return study.by_command and study.state == "waiting" and not is_running(store, study.id)


def runs_of(store: Store, task_id: int) -> list[StudyRun]:
    """Those that have ended, and the one under way."""
    runs = (read_run(file) for file in sorted((tasks.folder_of(store, task_id) / RUNS).glob("*.json")))
    return [run for run in runs if run]


def read_run(file: Path) -> StudyRun | None:
    try:
        return RUN.validate_json(file.read_bytes())
    except FileNotFoundError:
        return None


def perform_here(store: Store, task_id: int, report: tasks.Report, most_runs: int | None = None) -> None:
    """For a command. An interrupted task stays, and so does one that raises Paused after `most_runs`."""
    try:
        with tasks.lock_of(store, task_id).acquire(blocking=False):
            with store.db.write() as db:
                asked = stored_tasks.get(db, task_id).asked
                stored_tasks.change_waiting(db, task_id, asked=asked | {"most_runs": most_runs})
            tasks.perform(store, task_id, report)
        with store.db.read() as db:
            failure = stored_tasks.get(db, task_id).error
    except (KeyboardInterrupt, Paused):
        with store.db.write() as db:
            stored_tasks.change_waiting(db, task_id, attempts=0)
        raise
    except Timeout as error:
        raise BadRequest("Another command is running this study.") from error
    except NotFound as error:
        raise BadRequest("The study was cancelled in the app.") from error
    if failure:
        raise BadRequest(failure)
