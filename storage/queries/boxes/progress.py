"""What a review has yielded, what is left of it, and which frames were swept."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection, Row, and_, case, func, select

from storage.queries.boxes import browse, replay
from storage.queries.filters import SCORE_SLACK, Filter, reaches, unindexed
from storage.schema import boxes, frames, one_of, verdicts
from storage.schema.footage import TOUCHED
from storage.schema.rows import BoxRow, VerdictRow

# The value of a "complete" entry whose reviewer had seen every cell of the frame, enlarged.
SWEPT = "swept"


def version(db: Connection) -> tuple[int | None, int | None]:
    """It changes with each verdict and each new box."""
    return db.scalar(select(func.max(verdicts.c.id))), db.scalar(select(func.max(boxes.c.id)))


def newest(db: Connection, wanted: Filter, limit: int) -> list[BoxRow]:
    """Up to `limit` of the boxes that were last acted on, newest first."""
    query = select(boxes).join_from(verdicts, boxes)
    if wanted.leads and db.scalar(select(wanted.has_video())):  # Few of its verdicts are on a lead.
        query = query.where(*wanted.on_both()).order_by((verdicts.c.id + 0).desc())
    else:
        query = query.where(unindexed(and_(*wanted.on_both()))).order_by(verdicts.c.id.desc())
    return list({box.id: box for box in db.execute(query.limit(limit))}.values())


def count_fainter(db: Connection, wanted: Filter) -> int:
    """The boxes that only `wanted.min_score` leaves out, up to `browse.COUNT_CAP`."""
    if not wanted.min_score:
        return 0
    return browse.count_boxes(db, replace(wanted, min_score=None, max_score=wanted.min_score - 2 * SCORE_SLACK))


def every_nth(db: Connection, wanted: Filter, step: int) -> Sequence[int]:
    """The ids of an even sample, which stays the same as other boxes come and go. Some may not match."""
    ids = range(step, (db.scalar(select(func.max(boxes.c.id))) or 0) + 1, step)
    if step > 1 and len(ids) <= browse.FEW_BOXES:
        return ids
    return db.scalars(select(boxes.c.id).where(*wanted.on_both(), boxes.c.id % step == 0)).all()


def judged_by_score(
    db: Connection, wanted: Filter, steps: Sequence[float], run_ids: Collection[int]
) -> Sequence[Row[int, int, int]]:
    """Judged boxes by the first of the `steps` that they reach: its index, the boxes, and the confirmed.

    Only the scores of these runs compare with the steps. Any other box counts under the first.
    """
    reached = ((reaches(boxes.c.score, low), index) for index, low in enumerate(steps))
    step = case((~one_of(boxes.c.run_id, run_ids), 0), *reached, else_=len(steps) - 1)
    query = select(step.label("step"), func.count(), func.count().filter(boxes.c.state == "confirmed"))
    judged = replace(wanted, verdict="judged").on_both()
    return db.execute(query.where(*judged).group_by("step")).all()


def count_swept(db: Connection, wanted: Filter, frame_id: int | None = None) -> int:
    """The frames that stand completed after a sweep. `frame_id` narrows them to one."""
    complete = select(frames.c.id).where(*wanted.on_frames(), frames.c.state == "complete", TOUCHED)
    if frame_id is not None:
        complete = complete.filter_by(id=frame_id)
    # `+ 0` keeps SQLite from reading the marks of every frame through the index on boxes.
    query = select(verdicts).where(verdicts.c.frame_id.in_(complete), (verdicts.c.box_id + 0).is_(None))
    marks: dict[int, list[VerdictRow]] = defaultdict(list)
    for entry in db.execute(query.order_by(verdicts.c.id)):
        marks[entry.frame_id].append(entry)
    return sum(entry.value == SWEPT for entries in marks.values() for entry in replay.standing(entries)[-1:])
