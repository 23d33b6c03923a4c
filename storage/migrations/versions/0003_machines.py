"""Work that only one machine can do, an index for posture and facing, and what PostgreSQL needs besides."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# What is sorted by. SQLite sorts by code point, and so must PostgreSQL, whatever its locale.
SORTED = {
    "accounts": ["name"],
    "cameras": ["name"],
    "captures": ["name"],
    "labelled_pictures": ["name", "capture"],
    "runs": ["model_name"],
    "sources": ["name"],
    "verdicts": ["reviewer"],
}
# Numbers that come from label files. SQLite's integers have 64 bits.
WIDE = {"frames": "number", "labelled_pictures": "frame_index", "stretches": "last_number", "tracks": "number"}


def upgrade() -> None:
    op.add_column("job_files", sa.Column("machine", sa.String()))
    op.add_column("tasks", sa.Column("machine", sa.String()))
    marked = sa.text("posture != 'unknown' OR facing != 'unknown'")
    op.create_index(
        "ix_boxes_marked", "boxes", ["posture", "facing", "track"], sqlite_where=marked, postgresql_where=marked
    )
    if op.get_context().dialect.name == "postgresql":
        _match_sqlite()
        _add_shared_tables()


def _match_sqlite() -> None:
    for table, columns in SORTED.items():
        for column in columns:
            op.alter_column(table, column, type_=sa.String(collation="C"))
    for table, column in WIDE.items():
        op.alter_column(table, column, type_=sa.BigInteger())


def _add_shared_tables() -> None:
    op.execute("CREATE SCHEMA machines")
    op.create_table("pairing", sa.Column("token", sa.String(), primary_key=True), schema="machines")
    op.create_table(
        "workers",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("machine", sa.String(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
        schema="machines",
    )
    op.create_table(
        "cache_entries",
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("frame_id", sa.BigInteger(), nullable=False, index=True),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        prefixes=["UNLOGGED"],
        schema="machines",
    )
