"""A comparison in a process of its own: its models' memory comes back, and they never meet the worker's networks."""

import multiprocessing
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from base.errors import BadRequest, UserError
from storage.store import Store
from workflows.compare.result import ComparisonRequest, ComparisonResult
from workflows.compare.task import as_stored
from workflows.tasks import Report, Running

POLL_S = 0.5


def run_task(store: Store, asked: dict[str, Any], task: Running) -> dict[str, Any]:
    return as_stored(run_apart(store, ComparisonRequest(**asked), task.folder, task.report))


def run_apart(store: Store, request: ComparisonRequest, folder: Path, report: Report) -> ComparisonResult:
    """`report` is called all the while, so that a cancel need not wait for a slow picture."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_run, args=(store.folder, request, folder, theirs))
    with theirs:
        child.start()
    try:
        news: ComparisonResult | str | tuple[float, str] = 0, "Starting"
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


def _run(data_folder: Path, request: ComparisonRequest, folder: Path, parent: Connection) -> None:
    """If the worker has gone, the next report ends this too."""
    from workflows.compare.running import run

    try:
        parent.send(run(Store(data_folder), request, folder, lambda share, note: parent.send((share, note))))
    except BrokenPipeError:
        return
    except (UserError, OSError) as error:
        parent.send(str(error))
