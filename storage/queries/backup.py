"""Which files a database counts on, and what must change in one that is restored."""

import uuid
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, update

from storage.queries.jobs import DEFERRED
from storage.queries.sources import DELETED, select_frames
from storage.queries.tasks import NOT_IN_BACKUP
from storage.schema import frames, job_files, jobs, recordings, settings, sources, tasks, verdicts
from storage.schema.accounts import sign_ins
from storage.schema.rows import FrameRow, TaskRow

# Its result names paths in the data folder where it was made, and is only a preview.
_PREVIEW = tasks.c.kind == "import"


def originals(db: Connection) -> Sequence[Row[Any]]:
    """Every source. One with a `path` is in the user's own folders, and a live one has no file."""
    query = select(sources, recordings.c.path).outerjoin(recordings).where(sources.c.id.not_in(DELETED))
    return db.execute(query.order_by(sources.c.id)).all()


def kept_frames(db: Connection) -> Sequence[FrameRow]:
    return db.execute(select_frames().where(frames.c.kept).order_by(frames.c.id)).all()


def results(db: Connection) -> Sequence[TaskRow]:
    return db.execute(select(tasks).where(tasks.c.state == "done", ~_PREVIEW)).all()


def count_verdicts(db: Connection) -> int:
    return db.execute(select(func.count()).select_from(verdicts)).scalar_one()


def start_afresh(db: Connection) -> int:
    """Stop the work that was under way, whose paths may mean something else here. Returns how much there was."""
    waiting = job_files.c.state == "waiting"
    db.execute(update(jobs).where(jobs.c.id.in_(select(job_files.c.job_id).where(waiting))).values(cancelled=True))
    files = db.execute(update(job_files).where(waiting).values(state="cancelled")).rowcount
    db.execute(update(job_files).where(DEFERRED).values(state="cancelled"))
    stopped = {"state": "failed", "error": NOT_IN_BACKUP}
    others = db.execute(update(tasks).where(tasks.c.state == "waiting").values(stopped)).rowcount
    db.execute(delete(tasks).where(_PREVIEW, tasks.c.state == "done"))
    # Someone may have been signed out since.
    db.execute(delete(sign_ins))
    # Row ids from after the backup will be given out again, and caches and browsers still hold them.
    db.execute(update(settings).filter_by(name="id").values(value=uuid.uuid4().hex))
    return files + others
