"""Where the confidence sliders start. A threshold belongs to a model, as another model's scores mean something else."""

from contextlib import suppress

from models import weights
from storage.queries import models
from storage.store import Store
from workflows import model_choice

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


def of_collection(store: Store, collection_id: int) -> float:
    sha256 = model_of(store, collection_id)
    return of_model(store, sha256, collection_id) if sha256 else DEFAULT_CONFIDENCE
