"""The work of a study's task: each run that has not ended, and then the analysis."""

import hashlib
import shutil
import time
from dataclasses import replace
from functools import partial
from importlib import metadata
from itertools import product
from pathlib import Path
from typing import Any

from base.errors import BadRequest
from base.files import move, write_bytes
from models.weights import ModelError, Weights, fetch_start
from storage.queries import tasks as stored_tasks
from storage.store import Store
from training.examples import TrainingError
from training.studies import cost
from training.studies.design import Design, Trial, described
from training.studies.runs import StudyRun
from training.studies.trial import Runner
from workflows import model_choice, tasks
from workflows.labelled import on_disk, verified
from workflows.labelled.pictures import LabelledSet, spread
from workflows.names import printable
from workflows.studies import results, studies
from workflows.studies.studies import RUN, RUNS
from workflows.tasks import disk_space
from workflows.train.task import SAVED_AFTER_S
from workflows.train.trainings import WORK

SNAPSHOT, UNPACKED = "frames.json", "unpacked"
CRASHED = "The process kept stopping during this run, perhaps for lack of memory."


def run_task(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    try:
        _study(store, asked, task)
    finally:
        shutil.rmtree(task.folder / WORK / UNPACKED, ignore_errors=True)
    # A run that failed keeps its saved state, for the next study to go on from.
    if not any((task.folder / WORK).glob("*/*.state")):
        shutil.rmtree(task.folder / WORK, ignore_errors=True)
    return {"file": results.REPORT}


def _study(store: Store, asked: dict[str, Any], task: tasks.Running) -> None:
    design, task_id = studies.DESIGN.validate_python(asked["design"]), int(task.folder.name)
    for name in (WORK, RUNS):
        (task.folder / name).mkdir(exist_ok=True)
    task.report(0, "Gathering the pictures")
    start = fetch_start(model_choice.resolved(store, design.study.model))
    others = [each for each in studies.listed(store) if each.id != task_id]
    _take_frames(store, [each for each in others if each.design == design], task.folder / WORK / SNAPSHOT)
    labelled = _labelled(store, design, asked["collections"], task.folder / WORK)
    grid = _StudyRuns(store, design, labelled, start, task)
    grid.take_over([tasks.folder_of(store, each.id) for each in others])
    grid.take_states([tasks.folder_of(store, each.id) for each in others if each.state != "waiting"])
    for each in others:
        if each.design == design and each.state == "failed":
            tasks.remove(store, each.id)
    with store.db.read() as db:
        if stored_tasks.get(db, task_id).attempts >= tasks.MAX_ATTEMPTS:
            grid.give_up_run()
    grid.do_runs(asked.get("most_runs"))
    if not any(run.final for run in grid.runs):
        raise BadRequest(f"Every run failed. The first: {grid.runs[0].error}")
    task.report(1, "Analysing")
    from workflows.studies.report import finish  # Its imports are slow, and a paused study needs none.

    finish(task.folder, design, printable(Path(start.name).name), labelled, grid.runs)
    for each in others:
        kept = {file.name for file in (tasks.folder_of(store, each.id) / RUNS).glob("*.json")}
        if each.design == design and each.state == "done" and kept <= {file.name for file in grid.files}:
            tasks.remove(store, each.id)


def _take_frames(store: Store, earlier: list[studies.Started], snapshot: Path) -> None:
    """Those of the same study where it failed part way, since its runs hold only for them."""
    for each in earlier:
        file = tasks.folder_of(store, each.id) / WORK / SNAPSHOT
        can_go_on = each.state == "failed" and each.error != stored_tasks.FOOTAGE_DELETED and file.exists()
        if can_go_on and not snapshot.exists() and any(run.curve for run in studies.runs_of(store, each.id)):
            move(file, snapshot)


def _labelled(store: Store, design: Design, collections: list[int], folder: Path) -> LabelledSet:
    """With no more validation pictures than are scored. The test part is never looked at."""
    study = design.study
    if collections:
        labelled = verified.snapshot(store, collections, folder / SNAPSHOT)
    else:
        paths = {part: Path(path) for part, path in (("train", study.dataset), ("val", study.val)) if path}
        labelled = on_disk.for_training(paths, study.people, folder / UNPACKED)
    labelled.keep_apart(set())
    labelled.pictures = labelled.part("train") + spread(labelled.part("val"), study.pictures)
    for part, purpose in (("train", "to learn from"), ("val", "to score on")):
        if not labelled.sizes()[part].people:
            raise BadRequest(f"There is nobody {purpose}: no picture of the {part} part has a labelled person.")
    return labelled


class _StudyRuns:
    def __init__(
        self, store: Store, design: Design, labelled: LabelledSet, start: Weights, task: tasks.Running
    ) -> None:
        self._store, self._design, self._start, self._task = store, design, start, task
        self._train, self._val = ([picture.example for picture in labelled.part(part)] for part in ("train", "val"))
        self.files = [task.folder / RUNS / f"{key}.json" for key in _keys(design, labelled, start)]
        for stale in set((task.folder / RUNS).iterdir()) - set(self.files):
            stale.unlink()
        self.runs = [
            studies.read_run(file) or StudyRun(trial.levels, trial.recipe.seed, trial.recipe.epochs)
            for file, trial in zip(self.files, design.trials, strict=True)
        ]

    def take_over(self, folders: list[Path]) -> None:
        """Runs that other studies have finished are not done again, so one more seed or level costs only its own."""
        for place in self._left():
            found = (studies.read_run(folder / RUNS / self.files[place].name) for folder in folders)
            if run := next((run for run in found if run and run.final), None):
                self._keep(place, replace(run, levels=self.runs[place].levels))

    def take_states(self, folders: list[Path]) -> None:
        """A run that failed in one of these studies goes on from the state that it saved."""
        for place, folder in product(self._left(), folders):
            name = self.files[place]
            theirs, own = (each / WORK / name.stem for each in (folder, self._task.folder))
            if (
                any(theirs.glob("*.state"))
                and not own.exists()
                and (run := studies.read_run(folder / RUNS / name.name))
            ):
                self._keep(place, replace(run, levels=self.runs[place].levels, error=None))
                move(theirs, own)

    def give_up_run(self) -> None:
        """The one that was under way, so that the others can be done."""
        for place in self._left()[:1]:
            self._keep(place, replace(self.runs[place], error=CRASHED))
            self._task.reset_attempts()

    def do_runs(self, most: int | None) -> None:
        for place in self._left()[:most]:
            self._do(place, self._design.trials[place])
            self._task.reset_attempts()
        if self._left():
            raise studies.Paused

    def _do(self, place: int, trial: Trial) -> None:
        ended, since = len(self.runs) - len(self._left()), time.monotonic()
        line = f"Run {ended + 1} of {len(self.runs)}: {described(trial.levels)}, seed {trial.recipe.seed}."

        def note(run: StudyRun, share: float) -> None:
            nonlocal since
            if run is not self.runs[place]:
                self._keep(place, run)
                if time.monotonic() - since > SAVED_AFTER_S:
                    since = time.monotonic()
                    self._task.reset_attempts()
            self._task.report((ended + share) / len(self.runs), f"{line} {cost.left(self.runs)}".strip())

        folder = self._task.folder / WORK / self.files[place].stem
        runner = Runner(self._design.study, trial, self._val, note)
        try:
            disk_space.retry_when_full(
                self._store,
                lambda: self._keep(place, runner.run(self.runs[place], self._train, self._start, folder)),
                partial(self._task.report, ended / len(self.runs)),
            )
        except (TrainingError, ModelError, RuntimeError, MemoryError) as error:
            self._keep(place, replace(self.runs[place], error=printable(str(error)) or "Memory ran out."))
        else:
            shutil.rmtree(folder, ignore_errors=True)

    def _left(self) -> list[int]:
        return [place for place, run in enumerate(self.runs) if not run.has_ended]

    def _keep(self, place: int, run: StudyRun) -> None:
        self.runs[place] = run
        write_bytes(self.files[place], RUN.dump_json(run))


def _keys(design: Design, labelled: LabelledSet, start: Weights) -> list[str]:
    study = design.study
    common = hashlib.sha256(f"{metadata.version('tinyspot'), start.sha256, study.threshold, study.windows}".encode())
    for picture in labelled.pictures:
        example = picture.example
        boxes = [each.tolist() for each in (example.people, example.ignore, example.corrected)]
        common.update(f"{picture.key(), picture.part, example.capture, boxes}".encode())
    settings = (
        [each.model_dump_json(exclude_defaults=True) for each in (trial.recipe, trial.treatment)]
        for trial in design.trials
    )
    return [hashlib.sha256(f"{common.hexdigest()} {each}".encode()).hexdigest()[:24] for each in settings]
