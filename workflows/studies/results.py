"""A finished study, as its task's folder keeps it."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from storage.errors import NotFound
from storage.store import Store
from training.studies.design import Design
from training.studies.findings import StudyFindings
from training.studies.runs import StudyRun
from workflows import tasks
from workflows.labelled.pictures import PartSize

FILE, REPORT = "study.json", "study.html"


@dataclass(frozen=True)
class Results:
    """`model` is what every run started from. `problems` are the files that could not be read."""

    design: Design
    model: str
    train: PartSize
    val: PartSize
    notes: list[str]
    problems: list[str]
    runs: list[StudyRun]
    findings: StudyFindings

    @property
    def missing(self) -> list[StudyRun]:
        return [run for run in self.runs if not run.final]


_RESULTS = TypeAdapter(Results)


def as_json(results: Results) -> bytes:
    return _RESULTS.dump_json(results, indent=1)


def read(store: Store, task_id: int) -> Results:
    try:
        return _RESULTS.validate_json((tasks.folder_of(store, task_id) / FILE).read_bytes())
    except FileNotFoundError as error:
        raise NotFound("This study's files have been removed.") from error
