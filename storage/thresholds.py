"""Which model's scores a collection shows."""

from sqlalchemy import Connection, select

from storage.schema import job_files, jobs, runs


def latest_model(db: Connection, collection_id: int) -> str | None:
    """The hash of the model that last went over any of its files."""
    query = select(runs.c.model_sha256).select_from(job_files.join(jobs).join(runs))
    return db.scalar(query.where(jobs.c.collection_id == collection_id).order_by(job_files.c.id.desc()).limit(1))
