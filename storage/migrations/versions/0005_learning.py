"""The tables for learning from verdicts, for joined tracks, and for positions that overlapping photos checked."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
