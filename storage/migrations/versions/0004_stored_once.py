"""The changes to the tables since 0.2.0."""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
