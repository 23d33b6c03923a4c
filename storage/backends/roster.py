"""The living workers of a shared database. Times are the server's, so the machines' clocks need not agree."""

from datetime import timedelta

from sqlalchemy import Connection, column, delete, exists, func, select, table, update

from storage.schema.machines import workers

SILENT_S = 30
# The exit status of a worker that finds that it has been given up for dead.
DROPPED = 75

_sessions = table("pg_stat_activity", column("pid"), column("application_name"), column("usename"))
# A killed process loses its connections at once. A paused one, or one whose machine has gone, falls silent.
_ALIVE = exists().where(_sessions.c.application_name == workers.c.id) & (
    workers.c.seen_at > func.now() - timedelta(seconds=SILENT_S)
)


def join(db: Connection, worker: str, machine: str) -> None:
    db.execute(workers.insert().values(id=worker, machine=machine))


def beat(db: Connection, worker: str) -> bool:
    """False if the worker has been dropped."""
    return bool(db.execute(update(workers).filter_by(id=worker).values(seen_at=func.now())).rowcount)


def drop_the_dead(db: Connection) -> None:
    """Ending their sessions rolls back what they were writing, and frees their locks."""
    if dead := db.scalars(delete(workers).where(~_ALIVE).returning(workers.c.id)).all():
        theirs = _sessions.c.application_name.in_(dead), _sessions.c.usename == func.current_user()
        db.execute(select(func.pg_terminate_backend(_sessions.c.pid)).where(*theirs))


def members(db: Connection) -> set[str]:
    """Those that may write."""
    return set(db.scalars(select(workers.c.id)))


def has_worker(db: Connection, machine: str) -> bool:
    return db.execute(select(exists().where(workers.c.machine == machine, _ALIVE))).scalar_one()
