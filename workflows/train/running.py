"""A training from start to end: gather the pictures, train, compare, and register the model."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import TypeAdapter

from base import files
from base.errors import BadRequest
from detector.detail import DEFAULT_DETAIL
from detector.finder import Finder
from detector.photos import RefusedFile
from models import licence, weights
from models.catalogue import DEFAULT_MODEL
from models.kinds import NOBODY, YOLO, kind_of
from models.weights import ModelError, Weights, fetch_start
from storage.queries import models
from storage.store import Store
from training.evaluation.matching import Matches, match_picture
from training.trainer.outcome import TrainingOutcome, TrainingProgress
from training.trainer.recipe import Recipe
from workflows import model_choice
from workflows.labelled import on_disk, starters, verified
from workflows.labelled.pictures import LabelledPicture, LabelledSet, spread
from workflows.tasks import Report
from workflows.train import registry
from workflows.train.comparison import MOST_COMPARED, Change, HoldoutComparison, PairedMatches, compare
from workflows.train.request import TrainingData, TrainingRequest
from workflows.train.trainings import NEW_MODEL, STATE

LARGE_COMPARED_S = 60  # On a CPU, RetinaNet and its like would take an hour over that many.
TRAINING_SHARE = 0.9


def run(
    store: Store, request: TrainingRequest, folder: Path, report: Report, plot: Callable[[TrainingProgress], None]
) -> registry.RegisteredModel:
    """Do one training, and return its model, which is registered whether or not it is better. Nothing is adopted.

    1. Gather the labelled pictures in their parts. None that either model has learnt from is held out.
    2. Train from `request.start` on the "train" part, and stop on "val": see `training.trainer.run.train`.
    3. Run the new model and `request.old` on the "test" part, and judge the gain as a comparison does.
    4. Register the model with its record, and the keys of the pictures that it has now seen.

    The same call again goes on from what `folder` holds. `report` may raise to stop.
    """
    notes: list[str] = []
    start = fetch_start(model_choice.resolved(store, request.start), notes.append)
    old = weights.fetch(model_choice.resolved(store, request.old))
    labelled = _labelled(store, request.data, folder, report)
    with store.db.read() as db:
        inherited, known_to_old = (models.pictures_seen_by(db, each.sha256) for each in (start, old))
    labelled.keep_apart(inherited | known_to_old)
    sizes = labelled.sizes()
    if not sizes["train"].people:
        raise BadRequest("There is nobody to learn from: no complete frame of the training part has a person in it.")

    def on_progress(progress: TrainingProgress) -> None:
        plot(progress)
        report(TRAINING_SHARE * progress.share, progress.note)

    file = folder / NEW_MODEL
    outcome = _trained(labelled, request, start, file, on_progress)
    new = weights.fetch(str(file))
    comparison, shown = _compared(labelled, old, new, report)
    ancestor, starter = registry.with_hash(store, start.sha256), starters.STARTERS.get(request.data.starter or "")
    terms = [*(ancestor.record.terms if ancestor and ancestor.record else []), *([starter.terms] if starter else [])]
    terms += [licence.TERMS] if licence.covers(file) else []
    record = registry.Record(
        start=start.name,
        old=old.name,
        recipe=request.recipe,
        data=starter.title if starter else labelled.name,
        collections=list(request.data.collections),
        terms=list(dict.fromkeys(terms)),
        sizes=sizes,
        notes=[*notes, *_on_its_base(new), *_savings(outcome), *labelled.notes],
        problems=labelled.problems + outcome.unreadable,
        outcome=outcome,
        comparison=comparison,
    )
    seen = inherited | {picture.key() for picture in labelled.pictures if picture.part != "test"}
    return registry.register(store, file.read_bytes(), record.data, record, seen, shown)


def _on_its_base(model: Weights) -> list[str]:
    """A note, where the base network is not the one that it started from."""
    base = kind_of(model.path, is_base=True)
    if base == NOBODY:
        return ["It has no base network, so it finds only people like those that it was trained on."]
    if base == YOLO != kind_of(model.path):
        return [f"It started without COCO weights, so stock {DEFAULT_MODEL} runs beside it to find ordinary people."]
    return []


def _savings(outcome: TrainingOutcome) -> list[str]:
    """What was weighed on the validation frames, and what came of it."""
    ap50, notes = outcome.trials, []
    if "lean" in ap50 and "whole" in ap50:
        scores = f"an AP50 of {ap50['lean']:.2f} against the whole one's {ap50['whole']:.2f}"
        notes.append(
            f"The lean network, which is faster, had {scores}, so it is {'' if outcome.is_lean else 'not '}used."
        )
    if "base" in ap50:
        notes.append(
            "It is not far enough ahead of its base network to search alone, so it is slower than stock."
            if outcome.stock_search
            else "It searches alone for people of its sizes, and leaves larger ones to its base network."
        )
    return notes


def _labelled(store: Store, data: TrainingData, folder: Path, report: Report) -> LabelledSet:
    report(0, "Gathering the pictures")
    if data.collections:
        return verified.snapshot(store, data.collections, folder / "frames.json")
    given = {"train": data.dataset, "val": data.val, "test": data.test}
    paths = {part: Path(path) for part, path in given.items() if path}
    if data.starter:
        paths["train"] = starters.folder_of(data.starter, paths.get("train"), report)
    return on_disk.for_training(paths, data.people, folder / "unpacked", data.format)


def _trained(
    labelled: LabelledSet,
    request: TrainingRequest,
    start: Weights,
    file: Path,
    report: Callable[[TrainingProgress], None],
) -> TrainingOutcome:
    """The outcome is saved, so that a crash while comparing does not cost the training."""
    adapter, saved = TypeAdapter(TrainingOutcome), file.with_name("outcome.json")
    if not saved.exists():
        from training.trainer.run import train  # Imports torch.

        examples = [[picture.example for picture in labelled.part(part)] for part in ("train", "val")]
        outcome = train(
            examples[0], examples[1], Recipe(**request.options), start, file, file.parent / STATE, None, report
        )
        files.write_bytes(saved, adapter.dump_json(outcome))
    return adapter.validate_json(saved.read_bytes())


def _compared(
    labelled: LabelledSet, old: Weights, new: Weights, report: Report
) -> tuple[HoldoutComparison | None, list[Change]]:
    if held_out := spread(labelled.part("test"), MOST_COMPARED):
        try:
            return compare(_pairs(held_out, old, new, report, labelled.notes.append))
        except ModelError as error:  # No reason to lose the new model.
            labelled.notes.append(f"The models could not be compared. {error}")
    return None, []


def _pairs(
    pictures: Sequence[LabelledPicture], old: Weights, new: Weights, report: Report, note: Callable[[str], None]
) -> list[PairedMatches]:
    finders = [Finder(each, lambda line: report(TRAINING_SHARE, line)) for each in (old, new)]
    deadline = math.inf if kind_of(new.path) == YOLO else time.monotonic() + LARGE_COMPARED_S
    pairs: list[PairedMatches] = []
    for place, picture in enumerate(pictures):
        if pairs and time.monotonic() > deadline:
            note(f"This network is slow here, so only {place:,} of {len(pictures):,} held-out frames were compared.")
            break
        share = TRAINING_SHARE + (1 - TRAINING_SHARE) * place / len(pictures)
        report(share, f"Old against new: held-out frame {place + 1:,} of {len(pictures):,}")
        try:
            pairs.append(PairedMatches(picture, *_matches(picture, finders)))
        except RefusedFile:
            continue
    return pairs


def _matches(picture: LabelledPicture, finders: Sequence[Finder]) -> list[Matches]:
    rgb = picture.example.pixels()
    found = (
        finder.find_in_video([rgb], DEFAULT_DETAIL)[0] if picture.in_video else finder.find(rgb, DEFAULT_DETAIL)
        for finder in finders
    )
    return [
        match_picture(people.xyxy, people.score, picture.example.people, picture.example.ignore) for people in found
    ]
