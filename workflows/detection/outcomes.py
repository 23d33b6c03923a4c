"""What became of each file of a job, and how many people it shows."""

from dataclasses import dataclass

from detector.video.frame_table import SLACK_S
from storage.queries import job_results, jobs, sources
from storage.schema.rows import Corners, JobRow
from storage.store import Store

# A file's state, as scripts know it.
_OUTCOMES = {"done": "analysed", "known": "known", "refused": "refused", "failed": "failed", "cancelled": "cancelled"}
PICTURES = 3


@dataclass(frozen=True)
class FileOutcome:
    """`count` is of people: in a video, tracks. `proposals` is of boxes, however faint. Both are 0 if it was not read.

    `cause` says why it was refused or read only in part, and `note` what the file itself lacks.
    """

    path: str
    outcome: str
    count: int = 0
    proposals: int = 0
    cause: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class Picture:
    frame_id: int
    name: str
    size_wh: tuple[int, int]
    boxes: list[Corners]


@dataclass(frozen=True)
class Found:
    """What a whole job found. `people` are counted as in `of_job`, at this `confidence`.

    `fainter` finds are below it, and are counted up to `browse.COUNT_CAP`.
    """

    people: int
    fainter: int
    confidence: float
    photos: int
    videos: int
    pictures: list[Picture]


def _within_s(job: JobRow) -> job_results.TimeRange:
    return job.start_s - SLACK_S, None if job.end_s is None else job.end_s + SLACK_S


def found_by(store: Store, job_id: int, confidence: float) -> Found:
    """The pictures are the busiest frame of each of the busiest files."""
    with store.db.read() as db:
        read = job_results.sources_read(job_id)
        frame_ids = job_results.worth_reading(db, job_results.frames_of(read, _within_s(jobs.get(db, job_id))))
        pictures = []
        for frame_id in job_results.busiest_frames(db, frame_ids, confidence, PICTURES):
            frame, boxes = sources.frame(db, frame_id), job_results.people_on(db, frame_id, confidence)
            pictures.append(Picture(frame_id, frame.name, (frame.width, frame.height), boxes))
        people = job_results.count_people(db, frame_ids, confidence)
        fainter = job_results.count_fainter(db, frame_ids, confidence)
        kinds = job_results.count_kinds(db, read)
    return Found(people, fainter, confidence, kinds.get("photo", 0), kinds.get("video", 0), pictures)


def of_job(store: Store, job_id: int, confidence: float) -> list[FileOutcome]:
    """A person is a confirmed find, or an unjudged one with at least this `confidence`."""
    with store.db.read() as db:
        job, outcomes = jobs.get(db, job_id), []
        within_s = _within_s(job)
        for file in jobs.files(db, job_id, *_OUTCOMES):
            people = proposals = 0
            if file.source_id and file.state in ("done", "known"):
                people = job_results.count_people(db, job_results.frames_of([file.source_id], within_s), confidence)
                proposals = job_results.count_proposals(db, file.source_id, within_s, file.run_id)
            cause = job.error if file.state == "failed" else file.cause
            outcomes.append(FileOutcome(file.name, _OUTCOMES[file.state], people, proposals, cause, file.note))
    return outcomes
