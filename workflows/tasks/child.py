"""The one way to start a child process. It has a name, finds our code, writes to the log, and ends with its parent."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import psutil

from base import logs
from base.errors import GpuLost, UserError
from base.logs import log
from storage.store import Store, default_folder

CODE_FOLDER = Path(__file__).parents[2]
# The exit status after a Python exception. A crash gives another.
FAILED = 1
GPU_LOST = 75  # The work goes on in a new process.


def start(
    store: Store, name: str, module: str, *arguments: object, piped: bool = False, grace_s: float = 0
) -> subprocess.Popen[bytes]:
    """Have a new process call `main(*arguments)` of `module`, with the arguments as text, on this data folder.

    It ignores Ctrl+C, which is the parent's to act on, and outlives the parent by at most `grace_s`. With `piped`, the
    parent holds its standard input and output. The `name` shows in the log and in a list of processes.
    """
    path = os.pathsep.join(filter(None, [str(CODE_FOLDER), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "TINYSPOT_DATA": str(store.folder)}
    # -P keeps a `models` folder in the user's working folder from hiding ours.
    command = [sys.executable, "-P", "-m", __name__, *map(str, (name, module, os.getpid(), grace_s, *arguments))]
    stdin, stdout = (subprocess.PIPE, subprocess.PIPE) if piped else (subprocess.DEVNULL, None)
    return subprocess.Popen(command, stdin=stdin, stdout=stdout, env=environment)


def leave_lost_gpu(error: GpuLost) -> NoReturn:
    log.warning("%s", error)
    os._exit(GPU_LOST)


def _exit_after(parent_id: int, grace_s: float) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    time.sleep(grace_s)
    # Stopping dead is safe: the next worker takes up what is unfinished.
    os._exit(0)


def _run(name: str, module: str, parent_id: str, grace_s: str, *arguments: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_after, args=[int(parent_id), float(grace_s)], name="parent", daemon=True).start()
    logs.log_crashes(default_folder())
    with logs.logging_to(default_folder(), name):
        log.info("Started by process %s", parent_id)
        try:
            import_module(module).main(*arguments)
        except GpuLost as error:
            leave_lost_gpu(error)
        except Exception as error:  # noqa: BLE001
            if isinstance(error, UserError):
                log.warning("%s", error)
            else:
                log.exception("The %s process stopped with an error.", name)
            # With its locks still held, and without waiting for its other threads.
            os._exit(FAILED)


if __name__ == "__main__":
    _run(*sys.argv[1:])
