"""Who may sign in, and who is signed in."""

from sqlalchemy import Column, String, Table

from storage.schema.base import created, metadata, numbered, owner

accounts = numbered(
    "accounts",
    Column("name", String, nullable=False, unique=True),
    Column("role", String, nullable=False),
    Column("password_hash", String, nullable=False),
    created(),
)

# Only the hash of a browser's token is kept, so a copy of the database signs nobody in.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("token_sha256", String, primary_key=True),
    owner("account_id", "accounts", index=True),
    created(),
)
