"""Storage failures, with messages written for users."""

import sqlite3

from sqlalchemy.engine import ExceptionContext

from base.errors import UserError

RESTORE_ADVICE = "To go back to a backup: tinyspot restore FILE --replace"
OLDEST_SQLITE = (3, 35)  # For RETURNING.
_POSTGRESQL_FULL = "53100"


class StorageError(UserError):
    pass


class NotFound(StorageError):
    pass


class DiskTrouble(StorageError):
    """The disk is full or failing, or a database on it is damaged. No file or request is to blame."""


class DiskFull(DiskTrouble):
    """A database could not be written to."""


class Unreachable(DiskTrouble):
    """The database's server does not answer."""


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StorageError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and tinyspot needs {'.'.join(map(str, OLDEST_SQLITE))}"
            " or later. Upgrade the system's SQLite, or use a Python from python.org, uv or conda-forge."
        )


def _sqlite_code(error: BaseException) -> int:
    """The low byte is the kind of failure, and the rest says where it happened."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: BaseException) -> bool:
    return _sqlite_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def explain_failure(context: ExceptionContext) -> None:
    """For an engine's `handle_error` event."""
    error = context.original_exception
    name = context.engine.url.database if context.engine else None
    is_full = _sqlite_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
    if is_full or getattr(error, "sqlstate", None) == _POSTGRESQL_FULL:
        raise DiskFull(
            f"The disk that holds {name} is full, or failing. Free some space, and try again. What was saved is safe."
        ) from error
    if is_damage(error):
        raise DiskTrouble(f"{name} cannot be opened or read: {error}. {RESTORE_ADVICE}") from error
