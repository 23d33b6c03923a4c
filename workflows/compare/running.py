"""A comparison from start to end."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from base.errors import BadRequest
from detector.detail import Detail
from models import weights as model_files
from models.tuning import read_tuning
from models.weights import Weights
from storage.queries import models
from storage.store import Store
from training.evaluation.bootstrap import Bootstrap
from training.evaluation.matching import Matches, match_picture
from training.evaluation.metrics import RULES, figures_of
from workflows import confidence, model_choice
from workflows.compare import scored_pictures
from workflows.compare.predictions import Predictions, file_bytes, parameters, predict
from workflows.compare.result import ComparisonRequest, ComparisonResult, Difference, ModelResult
from workflows.compare.task import as_stored
from workflows.labelled import on_disk, verified
from workflows.labelled.pictures import LabelledSet
from workflows.names import printable
from workflows.tasks import Report, Running

FINDING_SHARE = 0.95


def run_task(store: Store, asked: dict[str, Any], task: Running) -> dict[str, Any]:
    return as_stored(run(store, ComparisonRequest(**asked), task.folder, task.report))


def run(store: Store, request: ComparisonRequest, folder: Path, report: Report) -> ComparisonResult:
    """Run each model over the same labelled pictures as `detect` would, and score it and each pair's difference.

    Pictures that one of them learnt from, or could not read, are left out for all.
    `folder` gets what is needed to show each picture afterwards.
    """
    report(0, "Gathering the pictures")
    labelled = _labelled(store, request, folder / scored_pictures.UNPACKED)
    _require_people(labelled)
    compared = _distinct(store, request.models, report)
    seen = {name: _seen(store, weights) for name, weights in compared.items()}
    if request.split != "all":
        labelled.leave_out({key for keys in seen.values() for key in keys or ()})

    predictions = _predictions(labelled, compared, request.detail, report)
    places = _read_by_all(labelled, list(predictions.values()))
    _require_people(labelled)
    report(FINDING_SHARE, "Scoring")
    matches = {name: _matches(labelled, predicted, places) for name, predicted in predictions.items()}
    bootstrap = Bootstrap([picture.example for picture in labelled.pictures], matches)
    figures = {
        name: figures_of(matches[name], confidence.of_model(store, weights.sha256, request.collection_id))
        for name, weights in compared.items()
    }

    def difference(name: str, other: str) -> Difference:
        return Difference(other, figures[name].ap50 - figures[other].ap50, bootstrap.interval(name, other))

    rows = [
        ModelResult(
            model=name,
            sha256=weights.sha256,
            engine=predictions[name].engine,
            figures=figures[name],
            ap50_interval=bootstrap.interval(name),
            differences=[difference(name, other) for other in compared if other != name],
            fps=predictions[name].fps,
            parameters=parameters(predictions[name]),
            file_bytes=file_bytes(weights),
            learnt=_learnt(labelled, seen[name]),
        )
        for name, weights in compared.items()
    ]
    found = [[predicted.found[place] for place in places] for predicted in predictions.values()]
    scored_pictures.write(
        folder, labelled.pictures, found, list(matches.values()), [row.figures.best.threshold for row in rows]
    )
    people, groups = labelled.people, bootstrap.groups
    facts = labelled.name, request.collection_id, request.detail, len(places), people, groups.unit, groups.peopled
    return ComparisonResult(*facts, rows, labelled.notes, labelled.problems)


def _labelled(store: Store, request: ComparisonRequest, unpack_into: Path) -> LabelledSet:
    if request.dataset:
        return on_disk.for_scoring(Path(request.dataset), unpack_into, request.split, request.people, request.format)
    labelled = verified.of_collections(store, [request.collection_id or 0])
    if not labelled.pictures:
        raise BadRequest(f"{labelled.name or 'That collection'} has no complete frame. Complete some under Review.")
    return labelled


def _require_people(labelled: LabelledSet) -> None:
    if not labelled.people:
        first = "".join(f"\n{problem}" for problem in labelled.problems[:5])
        raise BadRequest(f"{labelled.name} has no labelled person in a picture that can be scored.{first}")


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


def _learnt(labelled: LabelledSet, seen: set[str] | None) -> int | None:
    return None if seen is None else sum(picture.key() in seen for picture in labelled.pictures if seen)


def _predictions(
    labelled: LabelledSet, compared: dict[str, Weights], detail: Detail, report: Report
) -> dict[str, Predictions]:
    """One after another, so that only one model is in memory."""
    predictions: dict[str, Predictions] = {}

    def on_progress(done: int, note: str) -> None:
        report(FINDING_SHARE * (len(predictions) + done / len(labelled.pictures)) / len(compared), note)

    for name, weights in compared.items():
        predictions[name] = predict(weights, labelled.pictures, detail, on_progress)
    return predictions


def _read_by_all(labelled: LabelledSet, predictions: Sequence[Predictions]) -> list[int]:
    """Takes the other pictures out of the set, and returns the places that its remaining ones had."""
    refused = {place: cause for predicted in predictions for place, cause in predicted.refused.items()}
    labelled.problems += [
        printable(f"{labelled.pictures[place].example.name}: {cause}") for place, cause in refused.items()
    ]
    places = [place for place in range(len(labelled.pictures)) if place not in refused]
    labelled.pictures = [labelled.pictures[place] for place in places]
    return places


def _matches(labelled: LabelledSet, predicted: Predictions, places: Sequence[int]) -> list[Matches]:
    pairs = zip((predicted.found[place] for place in places), labelled.pictures, strict=True)
    return [
        match_picture(found.xyxy, found.score, one.example.people, one.example.ignore, RULES) for found, one in pairs
    ]
