"""Progress in a terminal. Bars are drawn on standard output, so standard error holds refusals alone."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, DownloadColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from base.errors import BadRequest
from models.catalogue import DETR_MODEL
from models.engines import devices
from models.weights import DownloadProgress, WeightsUnavailable
from storage.store import Store
from workflows import model_choice
from workflows.detection import jobs
from workflows.tasks import disk_space
from workflows.worker.supervisor import why_broken

OTHER_MODELS = f"""You can instead:
- name a weights file: --model FILE, or put it in the folder that TINYSPOT_WEIGHTS names
- use DETR from Hugging Face, which is slower and finds fewer tiny people: --model {DETR_MODEL}"""
NO_ROOM = "The disk that holds {} is full, or nearly. Free some space, and run this again. What is done is kept."
_LABEL = TextColumn("{task.description}", markup=False)


@contextmanager
def _download_bar() -> Iterator[DownloadProgress]:
    with Progress(_LABEL, BarColumn(), DownloadColumn(), transient=True, disable=not sys.stdout.isatty()) as bar:
        task = bar.add_task("Downloading weights", visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)


def kept_from_hub(name_or_file: str) -> str:
    """A name on Hugging Face becomes that of the model kept from there. Any other stays as it is."""
    from workflows.train import hub  # It brings the trainer's records, which most commands do without.

    if not (name := hub.named_in_command(name_or_file)):
        return name_or_file
    with _download_bar() as progress:
        model = hub.keep(store := Store(), name, progress)
    print(f"{model.name}: {hub.origin(store, model)}", flush=True)
    return model.name


def prepare_models(name_or_file: str) -> model_choice.Models:
    with _download_bar() as progress:
        try:
            models = model_choice.prepare(name_or_file, progress)
        except WeightsUnavailable as error:
            raise WeightsUnavailable(f"{error}\n{OTHER_MODELS}") from error
    if models.pose_problem:
        print(f"Posture and facing will be unknown. {models.pose_problem}")
    return models


def report_gpu_notice() -> None:
    if notice := devices.notice():
        print(notice, flush=True)


def report_refusals(refused: list[tuple[str, str]]) -> None:
    for name, cause in refused:
        print(f"{name}: {cause}", file=sys.stderr)


def follow(store: Store, job_id: int, worker_broken: threading.Event) -> jobs.JobProgress:
    """Wait for a job, reporting refusals as they come. Ctrl+C cancels it."""
    reported = 0
    columns = _LABEL, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    try:
        with Progress(
            *columns, transient=True, redirect_stderr=sys.stderr.isatty(), disable=not sys.stdout.isatty()
        ) as bar:
            task = bar.add_task("")
            while True:
                state = jobs.progress(store, job_id)
                report_refusals(state.problems[reported:])
                reported = len(state.problems)
                if not state.waiting:
                    return state
                if state.note == disk_space.WAITING or not store.media.has_room():
                    raise BadRequest(NO_ROOM.format(store.folder))
                if worker_broken.is_set():
                    raise BadRequest(why_broken(store))
                done = state.share * state.total
                bar.update(task, description=state.note or "Finding people", completed=done, total=state.total)
                time.sleep(0.1)
    except KeyboardInterrupt:
        jobs.cancel(store, job_id)
        raise
