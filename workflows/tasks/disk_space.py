"""Wait out a full disk. No file is to blame for one, and no upload or hour of training should be lost to it."""

import errno
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from base.logs import log
from storage.errors import DiskFull
from storage.store import Store

WAITING = "The disk that holds the data folder is full, or nearly. Free some space, and the work goes on."
LOOK_EVERY_S = 1.0

Result = TypeVar("Result")
# Takes a line for the user, and "" once there is room. It may raise to stop the wait.
Tell = Callable[[str], None]


def wait(store: Store, tell: Tell) -> None:
    """While only the spare room is left, which is for verdicts."""
    if not store.media.has_room():
        _pause(store, tell)


def retry_when_full(store: Store, work: Callable[[], Result], tell: Tell) -> Result:
    """`work` is called again if it fails for lack of room."""
    while True:
        try:
            return work()
        except Exception as error:
            # Libraries report a full disk in many ways, so the disk itself is asked too.
            over_quota = isinstance(error, OSError) and error.errno == errno.EDQUOT
            if store.media.has_room() and not over_quota and not isinstance(error, DiskFull):
                raise
        _pause(store, tell)


def _pause(store: Store, tell: Tell) -> None:
    log.warning(WAITING)
    while True:
        with suppress(DiskFull):
            tell(WAITING)
        time.sleep(LOOK_EVERY_S)
        if store.media.has_room():
            break
    with suppress(DiskFull):
        tell("")
