"""Progress in a terminal. Bars are drawn on standard output, so standard error holds refusals alone."""

import sys
import threading
import time

from rich.progress import BarColumn, DownloadColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from base.errors import BadRequest
from models.catalogue import DETR_MODEL
from models.engines import devices
from models.weights import WeightsUnavailable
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


def prepare_models(name_or_file: str) -> model_choice.Models:
    with Progress(_LABEL, BarColumn(), DownloadColumn(), transient=True, disable=not sys.stdout.isatty()) as bar:
        task = bar.add_task("Downloading weights", visible=False)
        try:
            models = model_choice.prepare(
                name_or_file, lambda done, total: bar.update(task, completed=done, total=total, visible=True)
            )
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
