"""A comparison from start to end."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from base.errors import BadRequest
from models import weights as model_files
from models.tuning import read_tuning
from models.weights import Weights
from storage.queries import models
from storage.store import Store
from training.evaluation import bootstrap
from training.evaluation.figures import Marked, figures_of, mark_picture
from workflows import confidence, model_choice
from workflows.compare import scored_pictures
from workflows.compare.predictions import Predictions, file_bytes, parameters, predict
from workflows.compare.result import ComparisonRequest, ComparisonResult, Difference, ModelResult
from workflows.compare.task import as_stored
from workflows.labelled import exam as exams
from workflows.labelled.exam import Exam
from workflows.names import printable
from workflows.tasks import Report, Running

FINDING_SHARE = 0.95


def run_task(store: Store, asked: dict[str, Any], task: Running) -> dict[str, Any]:
    return as_stored(run(store, ComparisonRequest(**asked), task.folder, task.report))


def run(store: Store, request: ComparisonRequest, folder: Path, report: Report) -> ComparisonResult:
    """`folder` gets what is needed to show each picture afterwards."""
    report(0, "Gathering the pictures")
    if request.dataset:
        exam = exams.of_dataset(request, Path(request.dataset), folder / scored_pictures.UNPACKED)
    else:
        exam = exams.of_collection(store, request.collection_id or 0)
    _require_people(exam)
    compared = _distinct(store, request.models, report)
    seen = {name: _seen(store, weights) for name, weights in compared.items()}
    if request.split != "all":
        exam.leave_out({key for keys in seen.values() for key in keys or ()})

    predictions = _predictions(exam, compared, request.detail, report)
    places = _read_by_all(exam, list(predictions.values()))
    _require_people(exam)
    report(FINDING_SHARE, "Scoring")
    marked = {name: _marked(exam, predicted, places) for name, predicted in predictions.items()}
    groups = bootstrap.groups_of([question.example for question in exam.questions])
    drawn = bootstrap.draw_ap50(list(marked.values()), groups)
    draws = {} if drawn is None else dict(zip(compared, drawn, strict=True))
    figures = {
        name: figures_of(marked[name], confidence.of_model(store, weights.sha256, request.collection_id))
        for name, weights in compared.items()
    }

    def difference(name: str, other: str) -> Difference:
        interval = bootstrap.interval(draws[name] - draws[other], groups) if draws else None
        return Difference(other, figures[name].ap50 - figures[other].ap50, interval)

    rows = [
        ModelResult(
            model=name,
            sha256=weights.sha256,
            engine=predictions[name].engine,
            figures=figures[name],
            ap50_interval=bootstrap.interval(draws[name], groups) if draws else None,
            differences=[difference(name, other) for other in compared if other != name],
            fps=predictions[name].fps,
            parameters=parameters(predictions[name]),
            file_bytes=file_bytes(weights),
            learnt=_learnt(exam, seen[name]),
        )
        for name, weights in compared.items()
    ]
    found = [[predicted.found[place] for place in places] for predicted in predictions.values()]
    scored_pictures.write(
        folder, exam.questions, found, list(marked.values()), [row.figures.best.threshold for row in rows]
    )
    people = sum(len(question.example.people) for question in exam.questions)
    facts = exam.name, request.collection_id, request.detail, len(places), people, groups.unit, groups.peopled
    return ComparisonResult(*facts, rows, exam.notes, exam.problems)


def _require_people(exam: Exam) -> None:
    if not any(len(question.example.people) for question in exam.questions):
        first = "".join(f"\n{problem}" for problem in exam.problems[:5])
        raise BadRequest(f"{exam.name} has no labelled person in a picture that can be scored.{first}")


def _distinct(store: Store, names: Sequence[str], report: Report) -> dict[str, Weights]:
    """The same weights enter once. Files that share a name, as `best.pt` do, go by their paths."""
    distinct: dict[str, Weights] = {}
    for name in names:
        weights = model_files.fetch(model_choice.resolved(store, name), lambda *_: report(0, "Downloading weights"))
        distinct.setdefault(weights.sha256, weights)
    uses = Counter(weights.name for weights in distinct.values())
    return {printable(one.name if uses[one.name] == 1 else str(one.path)): one for one in distinct.values()}


def _seen(store: Store, weights: Weights) -> set[str] | None:
    """None for a model that was tuned with another data folder."""
    with store.db.read() as db:
        seen = models.pictures_seen_by(db, weights.sha256)
    return seen if seen or not read_tuning(weights) else None


def _learnt(exam: Exam, seen: set[str] | None) -> int | None:
    return None if seen is None else sum(question.key() in seen for question in exam.questions if seen)


def _predictions(exam: Exam, compared: dict[str, Weights], detail: str, report: Report) -> dict[str, Predictions]:
    """One after another, so that only one model is in memory."""
    predictions: dict[str, Predictions] = {}

    def on_progress(done: int, note: str) -> None:
        report(FINDING_SHARE * (len(predictions) + done / len(exam.questions)) / len(compared), note)

    for name, weights in compared.items():
        predictions[name] = predict(weights, exam.questions, detail, on_progress)
    return predictions


def _read_by_all(exam: Exam, predictions: Sequence[Predictions]) -> list[int]:
    """Takes the other pictures out of the exam, and returns the places that its remaining ones had."""
    refused = {place: cause for predicted in predictions for place, cause in predicted.refused.items()}
    exam.problems += [printable(f"{exam.questions[place].example.name}: {cause}") for place, cause in refused.items()]
    places = [place for place in range(len(exam.questions)) if place not in refused]
    exam.questions = [exam.questions[place] for place in places]
    return places


def _marked(exam: Exam, predicted: Predictions, places: Sequence[int]) -> list[Marked]:
    pairs = zip((predicted.found[place] for place in places), exam.questions, strict=True)
    return [mark_picture(found.xyxy, found.score, one.example.people, one.example.ignore) for found, one in pairs]
