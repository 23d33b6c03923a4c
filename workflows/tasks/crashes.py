"""Tell a process that crashed from one that was stopped, so that only a crash is held against the work in hand.

A file or a task has a budget of attempts, and each start uses one. A crash that the parent process sees uses more, so
the third is the last. Any other end may be the work's doing too, as when a container is killed whole for its memory,
so the budget still runs out.
"""

import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from base import logs
from storage.errors import StorageError
from storage.queries import jobs, tasks
from storage.store import Store

MAX_ATTEMPTS = 9
CRASH_COST = 3
_FAULTS = {-getattr(signal, name, signal.SIGSEGV) for name in ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE")}
_WINDOWS_FAULTS = 0xC0000000
_KILLED = -9


def cause(attempts: int) -> str | None:
    """Why there is no further attempt, if this many is too many."""
    if attempts > MAX_ATTEMPTS + CRASH_COST:
        return "it kept crashing the worker, or using up the memory"
    if attempts > MAX_ATTEMPTS:
        return "the worker was stopped each time, from outside or for lack of memory. It may work if you try again"
    return None


def is_crash(status: int, out_of_memory: bool) -> bool:
    return status in _FAULTS or status >= _WINDOWS_FAULTS or (status == _KILLED and out_of_memory)


def _kills_for_memory() -> int:
    """How many processes Linux has killed for lack of it, which it does with the same signal as a user's."""
    with suppress(OSError):
        return int(dict(map(str.split, Path("/proc/vmstat").read_text().splitlines())).get("oom_kill", 0))
    return 0


class Witness:
    """Watches a child that does files or tasks."""

    def __init__(self, store: Store, child: subprocess.Popen[bytes]) -> None:
        self._store, self._child, self._kills = store, child, [_kills_for_memory()]

    def has_ended(self) -> bool:
        """Ask every second or so, until it has."""
        if (status := self._child.poll()) is None:
            # A killed process takes some seconds to give back much memory.
            self._kills = [*self._kills[-9:], _kills_for_memory()]
            return False
        crashed = is_crash(status, _kills_for_memory() > self._kills[0])
        outcome = f"crashed or ran out of memory (see {logs.CRASHES})" if crashed else "ended"
        logs.log.info("Process %d %s, with status %d", self._child.pid, outcome, status)
        if crashed:
            blame = jobs.process_name(self._child.pid), CRASH_COST, MAX_ATTEMPTS
            with suppress(StorageError), self._store.db.write() as db:
                # A decoder is the likelier cause, and a long task must outlive any number of bad files.
                if not jobs.blame(db, *blame):
                    tasks.blame(db, *blame)
        return True
