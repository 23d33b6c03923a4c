"""The process that watches a browser's webcam. It ends when the web process closes its pipes."""

import os
import pickle
import sys
from contextlib import suppress

from base.errors import UserError
from storage.store import Store
from workflows.live.feeds.feed import FeedEnded, LiveFrame


class _Piped:
    trouble: str | None = None

    def __init__(self) -> None:
        self._asking = os.dup(sys.stdout.fileno())
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints must not count as asking.

    def take(self, wait_s: float) -> LiveFrame | None:
        try:
            os.write(self._asking, bytes([round(wait_s * 10)]))
            picture: LiveFrame | None = pickle.load(sys.stdin.buffer)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise FeedEnded from None
        return picture


def main() -> None:
    feed = _Piped()
    from workflows.live.watcher import watch

    with suppress(UserError):  # The status file shows them.
        watch(Store(), pickle.load(sys.stdin.buffer), feed)
