"""What the tables are made of."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    bindparam,
    literal_column,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite's INTEGER is 64-bit already, and only that spelling makes a key the row id.
Id = BigInteger().with_variant(Integer, "sqlite")
CORNERS = ("x1", "y1", "x2", "y2")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def numbered(name: str, *items: Any) -> Table:
    # Ids are never reused, so a verdict still waiting in a browser cannot land on a newer row.
    return Table(name, metadata, Column("id", Id, primary_key=True), *items, sqlite_autoincrement=True)


def owner(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, Id, ForeignKey(f"{table}.id", ondelete="CASCADE"), **{"nullable": False, **options})


def corners(nullable: bool = False) -> list[Column[float]]:
    return [Column(name, Float, nullable=nullable) for name in CORNERS]


def created() -> Column[datetime]:
    return Column("created_at", DateTime, nullable=False, default=now)


def partial_index(name: str, where: ColumnElement[bool], *columns: Column[Any]) -> Index:
    return Index(name, *columns, sqlite_where=where, postgresql_where=where)


def constant(value: str) -> ColumnElement[str]:
    """Written into the statement: a partial index is no use to bound values."""
    return literal_column(f"'{value}'")


def one_of(column: ColumnElement[Any], ids: Collection[int]) -> ColumnElement[bool]:
    """`IN` for any number of ids: SQLite limits a statement's parameters, and a track can have more boxes."""
    return column.in_(bindparam(None, list(ids), expanding=True, literal_execute=True))
