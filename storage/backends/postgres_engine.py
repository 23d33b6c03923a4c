"""Connections to PostgreSQL that take what SQLite takes, and never show the password."""

import json
from typing import Any

import psycopg
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError

from storage.errors import StorageError, Unreachable, explain_failure

_SETTINGS = {
    # Compiling a query takes longer than running any of these.
    "jit": "off",
    "DateStyle": "ISO",
    "lock_timeout": "120s",
}
_LOCK_TIMED_OUT = "55P03"
_AS_TEXT = "JSON with NaN, as text"


def checked_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    # After an @ in the password, the rest of it would be shown as the host.
    if url.get_backend_name() not in ("postgresql", "postgres") or not url.database or text.count("@") > 1:
        raise StorageError(
            "TINYSPOT_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE,"
            " with %40 for an @ in the name or the password."
        )
    return url.set(drivername="postgresql+psycopg")


def name_of(url: URL) -> str:
    return f"PostgreSQL's database {url.database} on {url.host or 'this machine'}"


def unreachable(url: URL, error: psycopg.Error) -> Unreachable:
    return Unreachable(f"{name_of(url)} cannot be reached: {str(error).splitlines()[0]}")


def postgres_engine(url: URL, application: str, **options: Any) -> Engine:
    """The server lists its sessions under the `application`'s name."""
    # Without these, a connection to a machine that has gone would wait for hours.
    patience = {"connect_timeout": 10, "keepalives_idle": 20, "keepalives_interval": 5, "tcp_user_timeout": 60_000}
    engine = create_engine(
        url,
        connect_args={"application_name": application, "client_encoding": "utf8", **patience},
        pool_size=4,
        max_overflow=-1,
        pool_pre_ping=True,
        **options,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: psycopg.Connection[Any], _: object) -> None:
        connection.adapters.register_dumper(str, _WithoutNul)
        for setting in _SETTINGS.items():
            connection.execute("SELECT set_config(%s, %s, false)", setting)
        connection.commit()

    return engine


def store_engine(url: URL, application: str) -> Engine:
    engine = postgres_engine(url, application, json_serializer=_write_json, json_deserializer=_read_json)
    event.listen(engine, "handle_error", explain_failure)

    @event.listens_for(engine, "handle_error")
    def explain_absence(context: ExceptionContext) -> None:
        error = context.original_exception
        away = context.is_disconnect or context.connection is None or getattr(error, "sqlstate", "") == _LOCK_TIMED_OUT
        if away and isinstance(error, psycopg.Error) and not context.is_pre_ping:
            raise unreachable(url, error) from error

    return engine


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold a NUL, which a name in a label file can."""

    def dump(self, obj: str) -> bytes:
        return obj.replace("\0", "\ufffd").encode()


def _write_json(value: object) -> str:
    """PostgreSQL's JSON has no NaN, which label files written by Python have."""
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps({_AS_TEXT: json.dumps(value)})


def _read_json(stored: str | bytes) -> Any:
    value = json.loads(stored)
    return json.loads(value[_AS_TEXT]) if isinstance(value, dict) and list(value) == [_AS_TEXT] else value
