"""Start detection jobs, follow them, and cancel them. The worker does the work."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from base.errors import BadRequest
from base.files import flush
from base.logs import log
from detector.detail import DEFAULT_RATE, DETAILS
from storage.queries import jobs, sources
from storage.schema.rows import JobFileRow
from storage.store import Store
from workflows.accounts.typed_paths import typed_path
from workflows.footage import shared_folder
from workflows.footage.inputs import Inputs, gather, stem_of
from workflows.model_choice import Models
from workflows.names import checked_name, printable, seconds

DEFAULT_COLLECTION = "My footage"
FILES_A_WRITE = 5000


@dataclass(frozen=True)
class Sampling:
    """Which frames of a video are analysed. `rate` is frames a second, or None for every frame."""

    rate: float | None = DEFAULT_RATE
    start_s: float = 0
    end_s: float | None = None

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise BadRequest("The number of frames a second must be above 0.")
        if not 0 <= self.start_s < (math.inf if self.end_s is None else self.end_s):
            raise BadRequest("The time range must end after it starts.")

    def between(self, start: str, end: str) -> "Sampling":
        """At this rate, in a time range as it was typed."""
        try:
            return Sampling(self.rate, seconds(start.strip() or "0"), seconds(end.strip()) if end.strip() else None)
        except ValueError as error:
            raise BadRequest("Write a time into the video as seconds, M:SS or H:MM:SS.") from error


@dataclass(frozen=True)
class Request:
    collection: str
    models: Models
    detail: str
    sampling: Sampling = field(default_factory=Sampling)


@dataclass(frozen=True)
class JobProgress:
    job_id: int
    collection_id: int
    collection: str
    model: str
    detail: str
    engine: str | None
    note: str | None
    error: str | None
    total: int
    waiting: int
    new: int
    known: int
    cancelled: int
    refused: int
    problems: list[tuple[str, str]]
    notes: list[str]
    share: float
    seconds_left: float | None


def open_job(store: Store, request: Request) -> int:
    """An empty job, which files can join at any time."""
    if request.detail not in DETAILS:
        raise BadRequest(f"Detail is one of {', '.join(DETAILS)}.")
    detector, pose = request.models.detector, request.models.pose
    model_path, pose_path = (
        shared_folder.weights_path(store, detector),
        pose and shared_folder.weights_path(store, pose),
    )
    with store.db.write() as db:
        job_id = jobs.create(
            db,
            collection_id=sources.ensure_collection(db, checked_name(request.collection)),
            model_name=detector.name,
            model_path=model_path,
            pose_path=pose_path,
            detail=request.detail,
            **asdict(request.sampling),
        )
    log.info("Job %d began: %r, %s, %s detail", job_id, request.collection, detector.name, request.detail)
    return job_id


def start(store: Store, request: Request, inputs: Inputs) -> int:
    store.media.require_space(inputs.bytes)
    job_id = open_job(store, request)
    for name, cause in inputs.refused:
        log.info("Job %d: refused %r: %s", job_id, name, cause)
    files = [(name, store.relative(path)) for name, path in inputs.files]
    with store.db.write() as db:
        jobs.add_refusals(db, job_id, inputs.refused)
        jobs.change(db, job_id, skipped=inputs.skipped_note())
    for first in range(0, len(files), FILES_A_WRITE):
        with store.db.write() as db:
            if not jobs.get(db, job_id).cancelled:
                jobs.add_files(db, job_id, files[first : first + FILES_A_WRITE], store.db.machine)
    return job_id


def start_folder(store: Store, request: Request, typed: str) -> int:
    path = typed_path(typed)
    inputs = gather([path], store.folder)
    if not inputs.files:
        raise BadRequest(": ".join(inputs.refused[0])) if inputs.refused else inputs.none_found(f"in {path}")
    return start(store, request, inputs)


def start_again(store: Store, request: Request) -> int:
    """Analyse a collection's stored photos and videos with the requested model and detail."""
    with store.db.read() as db:
        ids = [key for key, name in sources.collection_names(db).items() if name == request.collection]
        stored = sources.list_sources(db, ids[0]) if ids else []
    if all(source.kind == "live" for source in stored):
        raise BadRequest("That collection has no photos or videos yet.")
    photos = [(source.name, store.media.path(source.sha256)) for source in stored if source.kind == "photo"]
    job_id = start(store, request, Inputs(photos))
    with store.db.write() as db:
        jobs.add_recordings(db, job_id, [(source.name, source.id) for source in stored if source.kind == "video"])
    return job_id


def add_sidecar(store: Store, job_id: int, name: str, content: bytes) -> None:
    """An uploaded .SRT file, for the video of the same name that follows it."""
    with store.db.write() as db:
        jobs.add_sidecar(db, jobs.get(db, job_id).id, stem_of(printable(name)), content)


def add_upload(store: Store, job_id: int, name: str, path: Path) -> bool:
    """Hand a file in the incoming folder to a job, which deletes it when done. False if the job was cancelled."""
    flush(path)
    with store.db.write() as db:
        if jobs.get(db, job_id).cancelled:
            store.media.release(path)
            return False
        jobs.add_files(db, job_id, [(printable(name), store.relative(path))])
    return True


def cancel(store: Store, job_id: int) -> None:
    """Finished files stay, and so does the finished part of a video, which resumes if it is added again."""
    with store.db.write() as db:
        dropped = jobs.cancel(db, job_id)
    log.info("Job %d was cancelled", job_id)
    for file in dropped:
        store.media.release(jobs.path_of(file, store.folder))


def progress(store: Store, job_id: int) -> JobProgress:
    with store.db.read() as db:
        job, tally = jobs.get(db, job_id), jobs.tally(db, job_id)
        problems, videos = jobs.problems(db, job_id), jobs.under_way(db, job_id)
        notes = [f"{name}: {note}" for name, note in jobs.notes(db, job_id)]
        times = jobs.finish_times(db, job_id, 12)
        queued = jobs.waiting_ahead(db, job_id)
    waiting = tally.get("waiting", 0)
    return JobProgress(
        job_id=job_id,
        collection_id=job.collection_id,
        collection=job.collection,
        model=job.model_name,
        detail=job.detail,
        engine=job.engine,
        note="Waiting for an earlier job" if waiting and queued else job.note,
        error=job.error,
        total=sum(tally.values()),
        waiting=waiting,
        new=tally.get("done", 0),
        known=tally.get("known", 0),
        cancelled=tally.get("cancelled", 0),
        refused=tally.get("refused", 0),
        problems=problems,
        notes=[job.skipped, *notes] if job.skipped else notes,
        share=1 - (waiting - sum(video.share for video in videos)) / max(sum(tally.values()), 1),
        seconds_left=_seconds_left(waiting, times, videos),
    )


def _seconds_left(waiting: int, finish_times: Sequence[datetime], videos: Sequence[JobFileRow]) -> float | None:
    """Files that have not begun are taken to be like the last few or, failing those, like the videos under way."""
    timed = [(video.seconds_left, video.share) for video in videos if video.seconds_left and video.share < 1]
    if len(finish_times) > 1:
        each_s = (finish_times[0] - finish_times[-1]).total_seconds() / (len(finish_times) - 1)
    elif timed:
        each_s = max(left_s / (1 - share) for left_s, share in timed) / len(timed)
    else:
        return None
    return max((left_s for left_s, _ in timed), default=0) + each_s * (waiting - len(timed))


def recent(store: Store, count: int) -> list[JobProgress]:
    with store.db.read() as db:
        ids = jobs.recent(db, count)
    return [progress(store, job_id) for job_id in ids]


def summary(state: JobProgress, with_engine: bool = True) -> str:
    counts = {
        "analysed": state.new,
        "analysed before": state.known,
        "refused": state.refused,
        "cancelled": state.cancelled,
    }
    files = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count) or "none analysed"
    engine = f" on {state.engine}" if with_engine and state.engine else ""
    return f"Files: {files}. Model: {state.model}{engine}, {state.detail} detail"
