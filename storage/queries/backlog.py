"""Changes that touch every frame of a source are noted here, and made a few frames to a transaction.

The note is committed with the change itself, so whoever comes next finishes what a kill interrupted.
"""

import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, Literal

from sqlalchemy import ColumnElement, Connection, Table, delete, func, select, update

from storage.backends.sqlite import GIVE_WAY_S
from storage.schema import boxes, frames, one_of
from storage.schema.backlog import stale_frames
from storage.schema.rows import FrameTimeRow

if TYPE_CHECKING:
    from storage.store import Store

# The most that one transaction takes on. Raising them holds up a verdict for longer.
STEP_FRAMES = 250
STEP_BOXES = 500

Aspect = Literal["times", "zones"]


def in_steps(store: "Store", step: Callable[[Connection], bool]) -> None:
    """Call `step` in one transaction after another until it returns False. Other writers come in between."""
    while True:
        with store.db.write() as db:
            if not step(db):
                return
        give_way()


def give_way() -> None:
    """Between the transactions of a long write, so that whoever waits gets in line first."""
    time.sleep(GIVE_WAY_S)


def has_rows(store: "Store", table: Table, **values: Any) -> bool:
    """Asked first, because a write would wake the worker, which asks again."""
    with store.db.read() as db:
        return db.execute(select(table).filter_by(**values).limit(1)).first() is not None


def next_frames(db: Connection, *where: ColumnElement[bool]) -> list[FrameTimeRow]:
    """Id, number and time of as many frames as make a step, in order."""
    held = select(func.count()).where(boxes.c.frame_id == frames.c.id).scalar_subquery().label("boxes")
    query = select(*frames.c["id", "number", "time_s"], held).where(*where)
    taken: list[Any] = []
    total = 0
    for frame in db.execute(query.order_by(frames.c.source_id, frames.c.number).limit(STEP_FRAMES)).all():
        taken.append(frame)
        if (total := total + frame.boxes) >= STEP_BOXES:
            break
    return taken


def mark_stale(db: Connection, source_ids: Collection[int], aspect: Aspect) -> None:
    db.execute(delete(stale_frames).filter_by(aspect=aspect).where(one_of(stale_frames.c.source_id, source_ids)))
    if source_ids:
        db.execute(stale_frames.insert().values(aspect=aspect, number=0), [{"source_id": key} for key in source_ids])


def refresh(store: "Store", aspect: Aspect, bring_up: Callable[[Connection, int, list[FrameTimeRow]], None]) -> None:
    """`bring_up` gets a source's id and some of its stale frames, until there are none."""

    def step(db: Connection) -> bool:
        if not (stale := db.execute(select(stale_frames).filter_by(aspect=aspect).limit(1)).first()):
            return False
        key = {"source_id": stale.source_id, "aspect": aspect}
        if due := next_frames(db, frames.c.source_id == stale.source_id, frames.c.number >= stale.number):
            bring_up(db, stale.source_id, due)
            db.execute(update(stale_frames).filter_by(**key).values(number=due[-1].number + 1))
        else:
            db.execute(delete(stale_frames).filter_by(**key))
        return True

    if has_rows(store, stale_frames, aspect=aspect):
        in_steps(store, step)
