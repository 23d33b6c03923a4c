"""Bring a database of either kind up to this version's tables."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from storage.errors import StorageError

MIGRATIONS = Path(__file__).parent / "migrations"
VERSIONS = sorted(script.name.partition("_")[0] for script in (MIGRATIONS / "versions").glob("*.py"))
NEWEST = VERSIONS[-1]


def version_of(db: Connection, name: str) -> str | None:
    """None for an empty database. `name` is for the message that refuses one from a newer tinyspot."""
    versioned = inspect(db).has_table("alembic_version")
    version = db.scalar(text("SELECT version_num FROM alembic_version")) if versioned else None
    if version not in (None, *VERSIONS):
        raise StorageError(f"{name} was written by a newer tinyspot. Upgrade tinyspot to open it.")
    return version


def upgrade(db: Connection, version: str = NEWEST) -> None:
    # Imported here: it is slow, and most starts have nothing to migrate.
    from alembic import command, config

    settings = config.Config(attributes={"connection": db})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, version)
