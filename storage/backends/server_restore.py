"""Fill a PostgreSQL database from a SQLite file. It need not be paired with the data folder, which may be lost."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Engine, delete, text

from storage import migrating, snapshots
from storage.backends.postgres_engine import checked_url, store_engine
from storage.schema.machines import cache_entries, pairing, workers

_OTHERS = text(
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND pid != pg_backend_pid() AND usename IS NOT NULL"
)


@contextmanager
def _engine(url: str) -> Iterator[Engine]:
    engine = store_engine(checked_url(url), "tinyspot")
    try:
        yield engine
    finally:
        engine.dispose()


def state(url: str) -> tuple[bool, bool]:
    """Whether it has tinyspot's tables, and whether another program is connected."""
    with _engine(url) as engine, engine.connect() as db:
        return bool(migrating.version_of(db, "PostgreSQL's database")), bool(db.scalar(_OTHERS))


@contextmanager
def filling(url: str, source: Path, aside: Path) -> Iterator[None]:
    """What it held is saved as `aside`. The new rows are committed when the block ends well."""
    with _engine(url) as engine:
        with engine.connect() as db:
            has_tables = migrating.version_of(db, "PostgreSQL's database")
        if has_tables:
            aside.parent.mkdir(0o700, exist_ok=True)
            snapshots.take(engine, aside)
        with engine.begin() as db:
            migrating.upgrade(db)
            for table in (cache_entries, pairing, workers):
                db.execute(delete(table))
            with snapshots.opened(source) as rows:
                snapshots.replace_rows(rows, db)
            yield
