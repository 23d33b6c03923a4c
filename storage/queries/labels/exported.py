"""Which frames an export holds."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Protocol

from sqlalchemy import Connection, Row, Select, case, exists, func, select, true

from storage.queries.filters import Condition, Filter
from storage.queries.sources import members, select_frames
from storage.schema import boxes, captures, frames, one_of, recordings, runs, sources, tracks
from storage.schema.footage import TOUCHED
from storage.schema.labels import label_sets, labelled_pictures
from storage.schema.rows import FrameRow, MaybeNone

# In a complete frame, an unjudged label would be learnt as background, and a box that is off as the truth.
_UNFINISHED = exists().where(
    boxes.c.frame_id == frames.c.id,
    boxes.c.shown == true(),
    ((boxes.c.state == "waiting") & boxes.c.run_id.in_(select(runs.c.id).filter_by(kind="labels")))
    | ((boxes.c.state == "confirmed") & (boxes.c.loose == true())),
)
_FINISHED = TOUCHED & (frames.c.state == "complete") & ~_UNFINISHED


class ExportFrameRow(FrameRow, Protocol):
    """From `picture_id` on, the fields are those of the frame's imported picture, if it has one."""

    capture: str
    finished: bool
    stated_by: str | None
    picture_id: int | None
    picture_name: str | MaybeNone
    split: str | None
    frame_index: int | None
    whole: bool | None


def _having(wanted: Filter) -> Condition:
    # `+ 0` keeps SQLite on the frame's own boxes.
    return frames.c.id.in_(select(boxes.c.frame_id + 0).where(*wanted.on_boxes()))


def _chosen(wanted: Filter) -> list[Condition]:
    """A filter on boxes chooses the frames that hold such a box. `confirmed` alone is no filter: empty frames stay."""
    limits = wanted.min_score or None, wanted.max_score, wanted.min_size or None, wanted.max_size
    others = wanted.posture, wanted.facing, wanted.reviewer, wanted.model, wanted.upper, wanted.lower
    on_boxes = wanted.verdict not in (None, "confirmed") or any(each is not None for each in limits + others)
    return [*wanted.on_frames(), *([_having(replace(wanted, leads=False))] if on_boxes else [])]


def _latest(collection_id: int | None, column: str) -> Any:
    rows = labelled_pictures.alias()
    query = select(rows.c[column]).where(rows.c.frame_id == frames.c.id).order_by(rows.c.id.desc()).limit(1)
    if collection_id:
        query = query.where(rows.c.set_id.in_(select(label_sets.c.id).filter_by(collection_id=collection_id)))
    return query.correlate(frames).scalar_subquery()


def _select(picture: Condition, finished: Condition = _FINISHED) -> Select[Any]:
    """Frames in order of time within each capture, each with its imported picture's row, if any."""
    row = labelled_pictures.c
    capture = func.coalesce(func.nullif(row.capture, ""), captures.c.name).label("capture")
    own = row.id.label("picture_id"), row.name.label("picture_name"), row.split, row.frame_index
    query = select_frames().add_columns(capture, *own, row.complete.label("whole"), finished.label("finished"))
    query = query.add_columns(recordings.c.stated_by).outerjoin(recordings, recordings.c.source_id == sources.c.id)
    query = query.join(captures).outerjoin(labelled_pictures, (row.frame_id == frames.c.id) & picture)
    in_sequence = case((sources.c.kind == "photo", func.coalesce(row.frame_index, 0)), else_=0)
    return query.order_by(capture, in_sequence, sources.c.name, sources.c.id, frames.c.number, row.name)


def finished_frames(db: Connection, wanted: Filter, among: Collection[int] | None = None) -> Sequence[ExportFrameRow]:
    query = _select(labelled_pictures.c.id == _latest(wanted.collection, "id"), finished=true())
    query = query if among is None else query.where(one_of(frames.c.id + 0, among))
    return db.execute(query.where(*_chosen(wanted), _FINISHED)).all()


def imported_frames(db: Connection, wanted: Filter) -> Sequence[ExportFrameRow]:
    """A frame comes once for each name that its set has for it."""
    query = _select(labelled_pictures.c.set_id == _latest(wanted.collection, "set_id"))
    return db.execute(query.where(*_chosen(wanted), labelled_pictures.c.id.is_not(None))).all()


def _confirmed(wanted: Filter) -> list[Condition]:
    """A disputed box, which a filter may ask for, need not be confirmed."""
    return [*wanted.on_both(), boxes.c.state == "confirmed"]


def frames_with_confirmed(db: Connection, wanted: Filter) -> Sequence[ExportFrameRow]:
    query = _select(labelled_pictures.c.id == _latest(wanted.collection, "id"))
    return db.execute(query.where(frames.c.id.in_(select(boxes.c.frame_id).where(*_confirmed(wanted))))).all()


def confirmed_ids(db: Connection, wanted: Filter) -> set[int]:
    return set(db.scalars(select(boxes.c.id).where(*_confirmed(wanted))))


def count_frames(db: Connection, wanted: Filter) -> dict[str, int]:
    """By state, with those complete frames that are not yet fit to train on as `unfinished`."""
    fit, counting = _FINISHED.label("finished"), select(func.count()).select_from(frames).where(*_chosen(wanted))
    counts = {
        "unfinished" if state == "complete" and not finished else state: count
        for count, state, finished in db.execute(
            counting.add_columns(frames.c.state, fit).where(TOUCHED).group_by(frames.c.state, fit)
        )
    }
    untouched = db.execute(counting).scalar_one() - sum(counts.values())
    return counts | ({"untouched": untouched} if untouched else {})


def picture(db: Connection, picture_id: int) -> Row[Any]:
    return db.execute(select(labelled_pictures).filter_by(id=picture_id)).one()


def began_with_an_import(db: Connection, collection_id: int | None) -> bool:
    first = select(func.min(sources.c.id)).correlate(None)
    first = first.where(sources.c.id.in_(members(collection_id))) if collection_id else first
    labelled = select(labelled_pictures.c.id).join(frames).where(frames.c.source_id == first.scalar_subquery())
    return db.scalar(labelled.limit(1)) is not None


def last_track(db: Connection) -> int:
    return db.scalar(select(func.max(tracks.c.id))) or 0
