"""Where the confidence sliders start: at a threshold that was set, or else where the verdicts put the people.

A threshold belongs to a model, as another model's scores mean something else.
"""

from collections.abc import Iterable
from contextlib import suppress

from models import weights
from storage.queries import models
from storage.queries.boxes import browse, progress
from storage.queries.filters import Filter
from storage.store import Store
from workflows import model_choice
from workflows.review import outlook

DEFAULT_CONFIDENCE = 0.25


def _setting(sha256: str, collection_id: int | None) -> str:
    return f"confidence {sha256} {collection_id or 'everywhere'}"


def of_model(store: Store, sha256: str, collection_id: int | None) -> float:
    """The collection's own, or else the one for all collections."""
    everywhere = store.setting(_setting(sha256, None), str(DEFAULT_CONFIDENCE))
    return float(store.setting(_setting(sha256, collection_id), everywhere))


def use(store: Store, sha256: str, collection_id: int | None, threshold: float) -> None:
    store.set_setting(_setting(sha256, collection_id), str(threshold))


def model_of(store: Store, collection_id: int) -> str | None:
    """The hash of the model that last found people in it, or else of the one that is chosen for it."""
    with store.db.read() as db:
        if sha256 := models.latest_model(db, collection_id):
            return sha256
    choices = model_choice.choices(store)
    with suppress(weights.ModelError):
        chosen = weights.find(model_choice.resolved(store, choices.get(collection_id, choices[None]).name))
        return chosen.sha256 if chosen else None
    return None


def threshold(store: Store, collection_id: int) -> float | None:
    """The one that was set for the collection's model. Going back to the default takes it away."""
    sha256 = model_of(store, collection_id)
    chosen = of_model(store, sha256, collection_id) if sha256 else DEFAULT_CONFIDENCE
    return None if chosen == DEFAULT_CONFIDENCE else chosen


def of_collection(store: Store, collection_id: int) -> float:
    return threshold(store, collection_id) or outlook.of(store, Filter(collection_id)).start or DEFAULT_CONFIDENCE


def for_counting(store: Store, collection_id: int) -> float:
    """A slider moves down to show more people, but most of what it adds is not one, and must not be counted."""
    return threshold(store, collection_id) or DEFAULT_CONFIDENCE


def hidden(store: Store, shown: Iterable[Filter]) -> str:
    """What the least score of these filters leaves out, as a sentence."""
    with store.db.read() as db:
        count = sum(progress.count_fainter(db, wanted) for wanted in shown)
    if count < 2:
        return f"{count or 'No'} fainter find is hidden."
    return f"{count:,}{'+' * (count >= browse.COUNT_CAP)} fainter finds are hidden."
