"""Where the confidence sliders start. A threshold belongs to a model, as another model's scores mean something else."""

from storage.store import Store

DEFAULT_CONFIDENCE = 0.25


def _setting(sha256: str, collection_id: int | None) -> str:
    return f"confidence {sha256} {collection_id or 'everywhere'}"


def of_model(store: Store, sha256: str, collection_id: int | None) -> float:
    """The collection's own, or else the one for all collections."""
    everywhere = store.setting(_setting(sha256, None), str(DEFAULT_CONFIDENCE))
    return float(store.setting(_setting(sha256, collection_id), everywhere))


def use(store: Store, sha256: str, collection_id: int | None, threshold: float) -> None:
    store.set_setting(_setting(sha256, collection_id), str(threshold))
