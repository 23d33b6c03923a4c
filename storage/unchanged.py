"""Work an answer out once for as long as the database stays as it is."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

from storage.store import Store

ANSWERS_KEPT = 32

_Reader = TypeVar("_Reader", bound=Callable[..., Any])


def while_unchanged(reader: _Reader) -> _Reader:
    """For a function of a store and hashable arguments, whose answer depends on the database alone.

    Any commit outdates every answer, so none is ever stale. Callers share an answer, and must not change it.
    """

    def key(store: Store, *asked: Hashable) -> Hashable:
        return store.id, store.db.revision(), *asked

    return cast(_Reader, cached(LRUCache(ANSWERS_KEPT), key, condition=threading.Condition())(reader))
