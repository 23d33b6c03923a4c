"""Storage failures, with messages written for users."""

import sqlite3

from sqlalchemy.engine import ExceptionContext

_POSTGRESQL_FULL = "53100"


class StorageError(Exception):
    pass


class NotFound(StorageError):
    pass


class DiskTrouble(StorageError):
    """The disk is full or failing, or a database on it is damaged. No file or request is to blame."""


def explain_failure(context: ExceptionContext) -> None:
    """For an engine's `handle_error` event."""
    error = context.original_exception
    name = context.engine.url.database if context.engine else None
    # The low byte is the kind of failure, and the rest says where it happened.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or getattr(error, "sqlstate", None) == _POSTGRESQL_FULL:
        raise DiskTrouble(
            f"The disk that holds {name} is full, or failing. Free some space, and try again. What was saved is safe."
        ) from error
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        raise DiskTrouble(
            f"{name} cannot be opened or read: {error}. `tinyspot restore FILE --replace` brings back a backup."
        ) from error
