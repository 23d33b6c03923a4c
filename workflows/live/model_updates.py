"""A camera that runs for days takes up what its collection learns, and gives it up again on a rollback."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from base.errors import UserError
from base.logs import log
from detector.finder import Finder
from models.weights import Weights
from storage.queries.models import is_learned
from storage.store import Store
from workflows import model_choice
from workflows.live.setup import Setup

LOOK_EVERY_S = 10.0
# A change starts the tracks again, so it waits this long for a moment with nobody in view.
WAIT_FOR_QUIET_S = 300.0


class Update(NamedTuple):
    weights: Weights
    finder: Finder


class ModelUpdates:
    """The new model is loaded on another thread, so the camera never waits for it."""

    def __init__(self, store: Store, setup: Setup) -> None:
        self._store, self._setup, self._name = store, setup, setup.models.detector.name
        self._looked_at = time.monotonic()
        self._loading: Future[Update | None] | None = None
        self._pool = ThreadPoolExecutor(1, "model")

    def take(self, is_quiet: bool) -> Update | None:
        waited_s = time.monotonic() - self._looked_at
        if self._loading is None:
            if not self._setup.is_model_named and waited_s >= LOOK_EVERY_S:
                self._looked_at, self._loading = time.monotonic(), self._pool.submit(self._load)
            return None
        if not self._loading.done():
            return None
        if (update := self._loading.result()) and not is_quiet and waited_s < WAIT_FOR_QUIET_S:
            return None
        self._loading = None
        return update

    def _load(self) -> Update | None:
        try:
            name = model_choice.choices(self._store)[model_choice.scope_of(self._store, self._setup.collection)].name
            if name == self._name or not (is_learned(name) or is_learned(self._name)):
                return None
            self._name = name
            weights = model_choice.at_hand(model_choice.resolved(self._store, name)).detector
            return Update(weights, Finder(weights))
        except UserError as error:
            log.warning("The camera keeps its model: %s", error)
            return None
