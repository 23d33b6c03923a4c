"""Work an answer out once for as long as the database stays as it is."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

from storage.store import Store

_Reader = TypeVar("_Reader", bound=Callable[..., Any])


def while_unchanged(kept: int) -> Callable[[_Reader], _Reader]:
    """For a function of a store and hashable arguments, whose answer depends on the database alone.

    A page's parts ask for the same counts at once, and the status bar again every few seconds. Any commit outdates
    every answer, so none is ever stale. Callers share an answer, and must not change it.
    """

    def key(store: Store, *arguments: Hashable) -> Hashable:
        return store.id, store.db.revision(), *arguments

    return lambda reader: cast(_Reader, cached(LRUCache(kept), key, condition=threading.Condition())(reader))
