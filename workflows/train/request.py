"""What a user asks of a training. Everything is plain JSON, since it waits in a task's row."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from base.errors import BadRequest
from models.catalogue import DEFAULT_MODEL, DETECTORS, DETR_MODEL
from models.weights import check_usable
from storage.store import Store
from training.trainer.recipe import RECIPES, Recipe, load_recipe
from workflows import model_choice
from workflows.train import registry

# The `least_sharpness` for dropping blurred pictures: under that of soft thermal ones, over a blur of two pixels.
BLURRED_BELOW = 25


@dataclass(frozen=True)
class TrainingData:
    """The complete frames of `collections`, or else a `dataset`, or else the download of a `starter` set."""

    collections: Sequence[int] = ()
    dataset: str | None = None
    val: str | None = None
    test: str | None = None
    people: Sequence[str] | None = None
    starter: str | None = None
    format: str | None = None


@dataclass(frozen=True)
class TrainingRequest:
    """Training begins from the model `start`, and must beat `old`: see `old_model`. `options` are the recipe's."""

    data: TrainingData
    start: str
    old: str
    recipe: str
    options: dict[str, Any]
    # For a command: where it copies the model.
    out: str | None = None
    overwrite: bool = False


def recipes(store: Store) -> dict[str, str]:
    """Each name, with what loads it: the built-in recipes, and the files in the data folder's `recipes`."""
    own = {path.stem: str(path) for path in sorted((store.folder / "recipes").glob("*.yaml"))}
    return {name: name for name in RECIPES} | {name: file for name, file in own.items() if name not in RECIPES}


def recipe_named(store: Store, name_or_file: str, **changes: Any) -> Recipe:
    """A change that is None is no change."""
    recipe = load_recipe(recipes(store).get(name_or_file, name_or_file))
    return recipe.but(**{name: value for name, value in changes.items() if value is not None})


def model_in_use(store: Store, data: TrainingData) -> str:
    """Where the collections differ, the first one's."""
    return model_choice.choices(store)[next(iter(data.collections), None)].name


def old_model(store: Store, data: TrainingData) -> str:
    """The one in use or, if that was learned from these frames and so leaves none to hold out, the one before it."""
    return _before_learning(store, data, model_in_use(store, data))


def _before_learning(store: Store, data: TrainingData, name: str) -> str:
    kept = {model.name: model for model in registry.listed(store)}
    record = kept[name].record if name in kept and kept[name].is_learned else None
    if not record or set(record.collections).isdisjoint(data.collections):
        return name
    return record.start if record.start in (*DETECTORS, *kept) else DEFAULT_MODEL


def make(store: Store, data: TrainingData, recipe: str, start: str | None = None, **changes: Any) -> TrainingRequest:
    old = old_model(store, data)
    start = start or (DEFAULT_MODEL if old == DETR_MODEL else old)
    if (earlier := _before_learning(store, data, start)) != start:
        raise BadRequest(
            f"{start} learned from these frames, so none would be left to test the new model. Start from {earlier}."
        )
    check_usable(model_choice.resolved(store, start))
    return TrainingRequest(data, start, old, Path(recipe).stem, recipe_named(store, recipe, **changes).model_dump())
