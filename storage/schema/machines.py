"""What only PostgreSQL has, in a schema of its own. None of it belongs in a backup."""

from sqlalchemy import BigInteger, Column, DateTime, Identity, LargeBinary, MetaData, String, Table, func

metadata = MetaData(schema="machines")

# One row, whose token is also in the data folder that goes with this database.
pairing = Table("pairing", metadata, Column("token", String, primary_key=True))

# A worker may write only while it has a row here.
workers = Table(
    "workers",
    metadata,
    Column("id", String, primary_key=True),
    Column("machine", String, nullable=False),
    Column("seen_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
)

cache_entries = Table(
    "cache_entries",
    metadata,
    Column("key", String, primary_key=True),
    Column("id", BigInteger, Identity(), nullable=False),
    Column("frame_id", BigInteger, nullable=False, index=True),
    Column("value", LargeBinary, nullable=False),
    prefixes=["UNLOGGED"],
)
