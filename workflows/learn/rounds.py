"""What a collection's rounds of learning have come to. Each is a task, which is all that is stored of it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from storage.queries import tasks
from storage.schema.rows import TaskRow

STOPPED = tasks.FOOTAGE_DELETED, tasks.NOT_IN_BACKUP


@dataclass(frozen=True)
class Round:
    """`model` is None unless its network was adopted. `error` is why it could not be trained."""

    verdicts: int
    is_running: bool
    model: str | None
    error: str | None
    share: float = 0


def of_collection(db: Connection, collection_id: int) -> list[Round]:
    """Oldest first. One that was stopped from outside, as by a deletion, is as if it had not been."""
    own = [task for task in reversed(tasks.of_kind(db, tasks.LEARNING)) if task.collection_id == collection_id]
    return [
        Round(task.asked["verdicts"], task.state == "waiting", _model(task.result), task.error, task.share)
        for task in own
        if task.error not in STOPPED
    ]


def latest_search(db: Connection, collection_id: int) -> TaskRow | None:
    """Its result counts its `finds` so far."""
    return next((task for task in tasks.of_kind(db, tasks.SEARCH) if task.collection_id == collection_id), None)


def _model(result: dict[str, Any] | None) -> str | None:
    return (result and result.get("model")) or None
