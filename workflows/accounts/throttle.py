"""Slow the guessing of passwords."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager

from cachetools import TTLCache

from base.errors import BadRequest

PAUSE_S = 15 * 60
# More than can be checked within the pause.
MAX_FAILURES = 100_000


class Throttled(BadRequest):
    pass


class Throttle:
    """Counts the failures of the last `PAUSE_S`."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._failures: TTLCache[object, Collection[Hashable]] = TTLCache(MAX_FAILURES, PAUSE_S, clock)
        self._lock = threading.Lock()

    @contextmanager
    def attempt(self, limits: Mapping[Hashable, int]) -> Iterator[None]:
        """It counts against each key until the block ends well, so guesses sent all at once get no extra turns."""
        this = object()
        with self._lock:
            counts = Counter(key for failure in self._failures for key in self._failures.get(failure, ()))
            if any(counts[key] >= limit for key, limit in limits.items()):
                raise Throttled(f"Too many wrong attempts. Try again in {PAUSE_S // 60} minutes.")
            self._failures[this] = limits.keys()
        yield
        with self._lock:
            self._failures.pop(this, None)
