"""Pages of boxes and frames, for review and the gallery."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Literal

from sqlalchemy import CompoundSelect, Connection, Select, and_, exists, false, func, or_, select

from storage.queries import moments
from storage.queries.boxes import tracks
from storage.queries.filters import Condition, Filter, VerdictFilter, unindexed
from storage.queries.sources import select_frames
from storage.schema import boxes, frames, one_of, recordings
from storage.schema.findings import MARKED
from storage.schema.footage import TOUCHED
from storage.schema.rows import BoxRow, FootageBoxRow, FrameRow
from storage.schema.summaries import clothing

BoxOrder = Literal["confidence", "size", "time"]
COUNT_CAP = 10_000
FEW_FRAMES = 100
FEW_BOXES = 20_000
# Too many to sort. Their first are soon met along the index of times.
MANY_FRAMES = 200_000
_SUREST_FIRST = [boxes.c.state, boxes.c.score.desc(), boxes.c.id]
# The size index, backwards.
_LARGEST_FIRST = [column.desc() for column in boxes.c["size", "score", "frame_id", "id"]]


def _few_marked(db: Connection, wanted: Filter) -> CompoundSelect[Any] | None:
    """Where few boxes have the posture and facing that are asked for: their ids, and those of their tracks' leads."""
    marks = {
        name: value for name in ("posture", "facing") if (value := getattr(wanted, name)) not in (None, "", "unknown")
    }
    marked = select(boxes.c.id).filter_by(**marks).where(MARKED).correlate(None)
    if not marks or db.scalar(marked.offset(FEW_BOXES).limit(1)) is not None:
        return None
    return marked.union_all(tracks.select_lead_ids(marked.with_only_columns(boxes.c.track)))


def _conditions(db: Connection, wanted: Filter) -> list[Condition]:
    """A few boxes, or those of a few frames, are quicker to look up than to meet among a million."""
    if (ids := _few_marked(db, wanted)) is not None:
        return [boxes.c.id.in_(ids), unindexed(and_(*wanted.on_both()))]
    if wanted.leads and (worn := wanted.on_clothing()):
        return [boxes.c.id.in_(select(clothing.c.box_id).where(*worn)), unindexed(and_(*wanted.on_both()))]
    if wanted.leads and wanted.moment() and db.scalar(select(wanted.has_video())):
        return wanted.on_both(spans=moments.id_spans(db, wanted))
    matching = select(frames.c.id).where(*wanted.on_frames())
    if len(frame_ids := db.scalars(matching.limit(FEW_FRAMES + 1)).all()) > FEW_FRAMES:
        return wanted.on_both()
    if wanted.leads:
        frame_ids = [*frame_ids, *tracks.frames_of_leads(db, frame_ids)]
    return [one_of(boxes.c.frame_id, frame_ids), unindexed(and_(*wanted.on_both()))]


def box_ids(
    db: Connection, wanted: Filter, order: BoxOrder, limit: int, offset: int = 0, skip: Collection[int] = ()
) -> list[int]:
    """`confidence` is highest score first within each state, `size` largest first, and `time` oldest frame first."""
    query = select(boxes.c.id).where(boxes.c.id.not_in(skip))
    if order == "time":
        return list(islice(_in_time_order(db, wanted, query), offset, offset + limit))
    query = query.where(*_conditions(db, wanted)).order_by(*(_LARGEST_FIRST if order == "size" else _SUREST_FIRST))
    return list(db.scalars(query.limit(limit).offset(offset)).all())


def box_page(db: Connection, wanted: Filter, limit: int, offset: int) -> tuple[Sequence[int], int | None]:
    """Ids in the order of `confidence`; and if more follow, how many match, as `count_boxes` gives it."""
    matching = select(boxes.c.id).where(*_conditions(db, wanted))
    ids = db.scalars(matching.order_by(*_SUREST_FIRST).limit(limit + 1).offset(offset)).all()
    return ids[:limit], capped_count(db, matching) if len(ids) > limit else None


def _in_time_order(db: Connection, wanted: Filter, box_ids: Select[Any]) -> Iterator[int]:
    """Frame by frame. As one join, SQLite reads every box first."""
    matching = box_ids.where(*wanted.on_boxes())
    holding = select(frames.c.id).where(*wanted.on_frames(), matching.where(boxes.c.frame_id == frames.c.id).exists())
    if wanted.leads and db.scalar(select(wanted.has_video())):  # Few of its frames hold a lead.
        with_leads = frames.c.id.in_(matching.with_only_columns(boxes.c.frame_id + 0))
        holding = select(frames.c.id).where(with_leads, unindexed(and_(*wanted.on_frames())))
    for frame_id in db.scalars(holding.order_by(frames.c.taken_at, frames.c.id)).all():
        yield from db.scalars(matching.filter_by(frame_id=frame_id).order_by(boxes.c.score.desc(), boxes.c.id)).all()


def count_boxes(db: Connection, wanted: Filter) -> int:
    """Stops at COUNT_CAP: nobody needs the exact figure enough to wait for a million rows."""
    return capped_count(db, select(boxes.c.id).where(*_conditions(db, wanted)))


def capped_count(db: Connection, matching: Select[Any]) -> int:
    return db.execute(select(func.count()).select_from(matching.limit(COUNT_CAP).subquery())).scalar_one()


def boxes_by_id(db: Connection, ids: Sequence[int]) -> list[FootageBoxRow]:
    """In the order given, each with its frame's time, and its source's name and size."""
    found = {row.id: row for row in db.execute(tracks.select_boxes().where(one_of(boxes.c.id, ids)))}
    return [found[box_id] for box_id in ids if box_id in found]


def with_guessed_starts(db: Connection, source_ids: Collection[int]) -> set[int]:
    query = select(recordings.c.source_id).filter_by(stated_by="guess")
    return set(db.scalars(query.where(one_of(recordings.c.source_id, source_ids))))


def boxes_in_frame(db: Connection, frame_id: int, verdict: VerdictFilter | None = None) -> Sequence[BoxRow]:
    query = select(boxes).where(boxes.c.frame_id == frame_id, *Filter(verdict=verdict).on_boxes())
    return db.execute(query.order_by(boxes.c.id)).all()


def frame_page(db: Connection, wanted: Filter, limit: int, offset: int) -> tuple[Sequence[FrameRow], int]:
    """Frames in time order, and how many match. A filter on boxes keeps the frames that hold such a box."""
    conditions, on_boxes, in_order = wanted.on_frames(), wanted.on_boxes(), frames.c["taken_at", "id"]
    if wanted.moment() and not wanted.source and db.scalar(select(wanted.has_video())):
        spans = (frames.c.id.between(*span) for span in moments.id_spans(db, wanted))
        conditions = [or_(false(), *spans), unindexed(and_(*conditions))]
    if wanted.verdict not in (None, "waiting"):  # Judged boxes are the fewer.
        conditions = [frames.c.id.in_(select(boxes.c.frame_id + 0).where(*on_boxes)), unindexed(and_(*conditions))]
    elif len(on_boxes) > len(Filter().on_boxes()) or wanted.verdict:
        conditions.append(exists().where(boxes.c.frame_id == frames.c.id, *on_boxes))
    if (total := _count_frames(db, conditions)) > MANY_FRAMES:
        conditions = [unindexed(and_(*conditions))]
    ids = db.scalars(select(frames.c.id).where(*conditions).order_by(*in_order).limit(limit).offset(offset)).all()
    return db.execute(select_frames().where(frames.c.id.in_(ids)).order_by(*in_order)).all(), total


def frames_in_order(db: Connection, wanted: Filter) -> list[int]:
    return list(db.scalars(select(frames.c.id).where(*wanted.on_frames()).order_by(frames.c.taken_at, frames.c.id)))


def frames_to_finish(db: Connection, wanted: Filter) -> list[int]:
    """Incomplete frames, those with the fewest boxes left to judge first."""
    unjudged = replace(wanted, verdict="waiting").on_boxes()
    waiting = select(func.count()).where(boxes.c.frame_id == frames.c.id, *unjudged).scalar_subquery()
    query = select(frames.c.id).where(*wanted.on_frames(), frames.c.state != "complete")
    return list(db.scalars(query.order_by(waiting, frames.c.state, frames.c.taken_at, frames.c.id)))


def frames_to_fix(db: Connection, wanted: Filter) -> list[int]:
    loose = select(boxes.c.frame_id).where(*Filter(collection=wanted.collection, verdict="loose").on_both())
    return sorted(set(db.scalars(loose)))


def frame_states(db: Connection, wanted: Filter) -> dict[str, int]:
    """Those that any frame is in. The untouched are what is left over, as grouping millions takes a second."""
    query = select(func.count(), func.count().filter(frames.c.state == "complete"))
    touched, complete = db.execute(query.where(*wanted.on_frames(), TOUCHED)).one()
    untouched = _count_frames(db, wanted.on_frames()) - touched
    states = {"complete": complete, "partial": touched - complete, "untouched": untouched}
    return {state: count for state, count in states.items() if count}


def _count_frames(db: Connection, conditions: Sequence[Condition]) -> int:
    return db.execute(select(func.count()).select_from(frames).where(*conditions)).scalar_one()


def count_exactly(db: Connection, wanted: Filter) -> int:
    by_frame = wanted.verdict == "waiting" and not db.scalar(select(wanted.has_video()))
    return db.execute(select(func.count()).select_from(boxes).where(*wanted.on_both(by_frame))).scalar_one()
