"""A comparison in a process of its own: its models' memory comes back, and they never meet the worker's networks."""

import multiprocessing
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from base.errors import BadRequest, UserError
from storage.store import Store
from workflows.compare.result import Order, Result
from workflows.compare.task import as_stored
from workflows.tasks import Report, Running

POLL_S = 0.5


def run_task(store: Store, asked: dict[str, Any], task: Running) -> dict[str, Any]:
    return as_stored(run_apart(store, Order(**asked), task.folder, task.report))


def run_apart(store: Store, order: Order, folder: Path, report: Report) -> Result:
    """`report` is called all the while, so that a cancel need not wait for a slow picture."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_run, args=(store.folder, order, folder, theirs))
    with theirs:
        child.start()
    try:
        news: Result | str | tuple[float, str] = 0, "Starting"
        while isinstance(news, tuple):
            report(*news)
            news = ours.recv() if ours.poll(POLL_S) else news
    except EOFError as error:
        raise BadRequest("The comparison stopped without a result. The machine may have run out of memory.") from error
    finally:
        child.kill()
        child.join()
        ours.close()
    if isinstance(news, str):
        raise BadRequest(news)
    return news


def _run(data_folder: Path, order: Order, folder: Path, parent: Connection) -> None:
    """If the worker has gone, the next report ends this too."""
    from workflows.compare.running import run

    try:
        parent.send(run(Store(data_folder), order, folder, lambda share, note: parent.send((share, note))))
    except BrokenPipeError:
        return
    except (UserError, OSError) as error:
        parent.send(str(error))
