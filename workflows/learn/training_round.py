"""One round of learning: train on the verdicts, check on those held out, and adopt the network if it is better."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from base.errors import BadRequest
from base.logs import log
from detector.detail import ENLARGEMENT
from models import weights
from models.engines import choice
from models.tuning import base_of, read_tuning
from models.weights import Weights
from storage.queries import models
from storage.store import Store
from training.evaluation.held_out import HeldOutCheck
from training.examples import Example
from training.trainer.outcome import TrainingOutcome, TrainingProgress
from training.trainer.recipe import FOLDER, Recipe, load_recipe
from training.trainer.run import train
from training.trainer.validation import check_on_verdicts
from workflows import library, model_choice, tasks
from workflows.labelled.pictures import PartSize, spread
from workflows.learn import examples, giving_way, search
from workflows.learn.examples import Verdicts
from workflows.train import registry

RECIPE = "verdicts"
TRAINING_SHARE = 0.8
LATER_STEPS = 450  # The first round has fewer, so that its finds come soon.
MOST_CHECKED = 300
# From this longer side of the smaller people, in pixels, this enlargement. Those still to be found are smaller yet.
ENLARGEMENTS = ((64, 1.0), (40, 1.5), (0, ENLARGEMENT))


def run_task(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    """After a kill it goes on from the task's folder."""
    collection_id = asked["collection"]

    def report(progress: TrainingProgress) -> None:
        giving_way.wait_for_others(store, task.id)
        task.report(TRAINING_SHARE * progress.share, progress.note)

    giving_way.wait_for_others(store, task.id)
    start = weights.fetch(model_choice.resolved(store, asked["start"]))
    verdicts = examples.snapshot(store, collection_id, task.folder / "verdicts.json")
    file = task.folder / "model.pt"
    outcome = train(verdicts.examples, [], _recipe(verdicts.examples, start), start, file, task.folder, None, report)
    new = weights.fetch(str(file))
    check = check_on_verdicts(spread(verdicts.held_out, MOST_CHECKED), start, new, outcome.device)
    log.info("Learning from %d verdicts: %s", asked["verdicts"], check)
    name = None
    if check.is_better:
        task.report(TRAINING_SHARE, "Building the engine")
        choice.build_ahead(new, base_of(start) if read_tuning(start) else start)
        name = _adopted(store, asked, new, _record(store, asked, verdicts, outcome, check), start, verdicts)
    for leftover in task.folder.glob("*.*"):
        leftover.unlink()
    return {"model": name, "check": asdict(check)}


def _recipe(taught: list[Example], start: Weights) -> Recipe:
    boxes = np.concatenate([np.zeros((0, 4)), *(example.people for example in taught)])
    small_px = np.quantile((boxes[:, 2:] - boxes[:, :2]).max(axis=1), 0.25) if len(boxes) else 0
    enlargement = next(scale for least_px, scale in ENLARGEMENTS if small_px >= least_px)
    recipe = load_recipe(str(FOLDER / f"{RECIPE}.yaml")).but(enlargement=enlargement)
    return recipe.but(steps=LATER_STEPS) if read_tuning(start) else recipe


def _record(
    store: Store, asked: dict[str, Any], verdicts: Verdicts, outcome: TrainingOutcome, check: HeldOutCheck
) -> registry.Record:
    return registry.Record(
        start=asked["stock"],
        old=asked["start"],
        recipe=RECIPE,
        data=library.collections(store).get(asked["collection"], ""),
        collections=[asked["collection"]],
        terms=[],
        sizes={"train": PartSize(len(verdicts.keys), verdicts.people)},
        notes=[],
        problems=outcome.unreadable,
        outcome=outcome,
        comparison=None,
        on_verdicts=check,
    )


def _adopted(
    store: Store, asked: dict[str, Any], new: Weights, record: registry.Record, start: Weights, verdicts: Verdicts
) -> str | None:
    """None if the user has chosen another model meanwhile, or switched learning off."""
    collection_id = asked["collection"]
    with store.db.read() as db:
        seen = models.pictures_seen_by(db, start.sha256) | verdicts.keys
    model = registry.register(store, new.path.read_bytes(), record.data, record, seen)
    follows_a_round = asked["start"] != asked["stock"]
    if not model_choice.adopt_learned(store, collection_id, model.name, asked["start"], replacing=follows_a_round):
        registry.delete(store, model.id)
        return None
    search.start(store, collection_id, search.Lineage(model.name, asked["stock"]))
    _delete_superseded(store, collection_id)
    return model.name


def _delete_superseded(store: Store, collection_id: int) -> None:
    """The model before the latest stays a round longer, as a camera or a page may still hold its name."""
    own = [each for each in registry.listed(store) if each.record and each.record.collections == [collection_id]]
    for model in [each for each in own if each.is_learned][2:]:
        if not model_choice.was_chosen(store, model.name):
            with suppress(BadRequest):  # A job is using it. The next round tries again.
                registry.delete(store, model.id)
