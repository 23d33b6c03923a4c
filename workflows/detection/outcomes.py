"""What became of each file of a job, and how many people it shows."""

from dataclasses import dataclass

from detector.video.frame_table import SLACK_S
from storage.queries import job_results, jobs
from storage.store import Store

# A file's state, as scripts know it.
_OUTCOMES = {"done": "analysed", "known": "known", "refused": "refused", "failed": "failed", "cancelled": "cancelled"}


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


def of_job(store: Store, job_id: int, confidence: float) -> list[FileOutcome]:
    """A person is a confirmed find, or an unjudged one with at least this `confidence`."""
    with store.db.read() as db:
        job, outcomes = jobs.get(db, job_id), []
        within_s = job.start_s - SLACK_S, None if job.end_s is None else job.end_s + SLACK_S
        for file in jobs.files(db, job_id, *_OUTCOMES):
            people = proposals = 0
            if file.source_id and file.state in ("done", "known"):
                people = job_results.count_people(db, file.source_id, within_s, confidence)
                proposals = job_results.count_proposals(db, file.source_id, within_s, file.run_id)
            cause = job.error if file.state == "failed" else file.cause
            outcomes.append(FileOutcome(file.name, _OUTCOMES[file.state], people, proposals, cause, file.note))
    return outcomes
