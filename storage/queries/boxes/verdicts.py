"""The append-only record of what reviewers did, and the box and frame states that follow from it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from sqlalchemy import Column, Connection, bindparam, case, exists, func, select, update

from storage.errors import NotFound
from storage.queries import summaries
from storage.queries.boxes import replay
from storage.queries.boxes.proposals import first_state, longer_side
from storage.queries.boxes.tracks import FIRST_TRACK, elect_leads, mark_parts
from storage.queries.filters import Condition, Filter
from storage.schema import CORNERS, Corners, boxes, corners_of, frames, one_of, proposals, tracks, verdicts
from storage.schema.rows import BoxRow, VerdictRow

OPINIONS = ("confirm", "reject", "unsure")
ANSWERS = ("same", "apart")  # To "same person?".


@dataclass(frozen=True)
class VerdictEntry:
    kind: str
    frame_id: int
    box_id: int | None = None
    xyxy: Corners | None = None
    value: str | None = None
    track: int | None = None


def is_stored(db: Connection, action_id: str) -> bool:
    return db.execute(select(exists().where(verdicts.c.action_id == action_id))).scalar_one()


def reversal(db: Connection, action_id: str) -> list[VerdictEntry]:
    """The entries that undo an action: one for each box or frame that it touched."""
    touched = db.execute(select(verdicts.c.frame_id, verdicts.c.box_id).filter_by(action_id=action_id).distinct())
    return [VerdictEntry("undo", frame_id, box_id, value=action_id) for frame_id, box_id in touched]


def withdrawal(entries: Sequence[VerdictRow]) -> list[VerdictEntry]:
    """The entries that undo these, newest first. What their actions did to other boxes stays."""
    touched = dict.fromkeys((entry.frame_id, entry.box_id, entry.action_id) for entry in reversed(entries))
    return [VerdictEntry("undo", frame_id, box_id, value=action_id) for frame_id, box_id, action_id in touched]


def record(db: Connection, action_id: str, reviewer: str, entries: Sequence[VerdictEntry]) -> None:
    """Append entries to an action, and bring their boxes and frames up to date."""
    if not entries:
        return
    last = db.scalar(select(func.max(verdicts.c.position)).filter_by(action_id=action_id))
    rows, drawn = [], []
    for position, entry in enumerate(entries, 0 if last is None else last + 1):
        place = dict(zip(CORNERS, entry.xyxy or (None,) * 4, strict=True), frame_id=entry.frame_id)
        if entry.kind == "add":
            drawn.append(place | {"id": entry.box_id, "interpolated": entry.value == "interpolated"})
        rows.append(
            {"action_id": action_id, "position": position, "reviewer": reviewer, "kind": entry.kind}
            | {"box_id": entry.box_id, "value": entry.value, "track": entry.track, **place}
        )
    if drawn:
        # A drawn box has no score of its own; 1 keeps it inside every confidence filter.
        db.execute(boxes.insert().values(score=1, size=0), drawn)
    db.execute(verdicts.insert(), rows)
    refresh_boxes(db, {entry.box_id for entry in entries if entry.box_id is not None})
    _refresh_frames(db, {entry.frame_id for entry in entries})


def frames_of(db: Connection, box_ids: Collection[int]) -> dict[int, int]:
    return dict(db.execute(select(boxes.c.id, boxes.c.frame_id).where(one_of(boxes.c.id, box_ids))).all())


def hidden_among(db: Connection, box_ids: Collection[int]) -> dict[int, int]:
    """The frame of each that is not on show."""
    query = select(*boxes.c["id", "frame_id", "shown"]).where(one_of(boxes.c.id, box_ids))
    return {box_id: frame_id for box_id, frame_id, shown in db.execute(query) if not shown}


def histories(db: Connection, box_ids: Collection[int]) -> dict[int, list[VerdictRow]]:
    return _grouped(db, verdicts.c.box_id, box_ids)


def redone(db: Connection, undo: VerdictEntry) -> list[VerdictEntry]:
    """What an undo would bring back, as entries that fit another box of the same person."""
    past = history(db, undo.box_id or 0)
    standing = {row.id for row in replay.standing(past)}
    return [
        VerdictEntry("confirm", row.frame_id)
        if row.kind == "add"
        else VerdictEntry(
            row.kind, row.frame_id, None, None if row.x1 is None else corners_of(row), row.value, row.track
        )
        for row in replay.standing([row for row in past if row.action_id != undo.value])
        if row.id not in standing
    ]


def copy(db: Connection, copies: Sequence[tuple[VerdictRow, BoxRow]]) -> None:
    """Repeat each entry on a box, within the entry's own action, so that one undo takes back both."""
    if not copies:
        return
    last = select(func.max(verdicts.c.position))
    actions = {entry.action_id for entry, _ in copies}
    positions = {action: count(db.execute(last.filter_by(action_id=action)).scalar_one() + 1) for action in actions}
    rows = [
        {"action_id": entry.action_id, "position": next(positions[entry.action_id]), "reviewer": entry.reviewer}
        | {"kind": "confirm" if entry.kind == "add" else entry.kind, "track": entry.track}
        | {"value": entry.value if entry.kind == "undo" else None, "frame_id": box.frame_id, "box_id": box.id}
        for entry, box in copies
    ]
    db.execute(verdicts.insert(), rows)
    refresh_boxes(db, {box.id for _, box in copies})
    _refresh_frames(db, {box.frame_id for _, box in copies})


def _grouped(
    db: Connection, column: Column[int], ids: Collection[int], *more: Condition
) -> dict[int, list[VerdictRow]]:
    grouped: dict[int, list[VerdictRow]] = defaultdict(list)
    for entry in db.execute(select(verdicts).where(one_of(column, ids), *more).order_by(verdicts.c.id)):
        grouped[getattr(entry, column.name)].append(entry)
    return grouped


def refresh_boxes(db: Connection, box_ids: Collection[int]) -> None:
    past = histories(db, box_ids)
    starts = select(
        *boxes.c["id", "frame_id", "read_posture", "read_facing"],
        *proposals.c[*CORNERS, "ignore"],
        FIRST_TRACK.label("track"),
        boxes.c.track.label("track_now"),
    ).outerjoin_from(boxes, proposals, boxes.c.id == proposals.c.id)
    changes, touched_tracks, tracked_frames = [], set(), set()
    for row in db.execute(starts.where(one_of(boxes.c.id, box_ids))).all():
        history, drawn = past[row.id], row.id < 0
        first = history[0] if drawn else row
        start = {name: getattr(first, name) for name in CORNERS} | {"state": first_state(row.ignore)}
        start["track"] = row.track or first.track  # A drawn box may have been carried into one.
        start |= {"posture": row.read_posture or "unknown", "facing": row.read_facing or "unknown"}
        box = replay.box_after(start, history)
        box["size"] = longer_side([box[corner] for corner in CORNERS])
        # A drawn box that is waiting is one whose drawing was undone.
        box["shown"] = not (drawn and box["state"] == "waiting")
        changes.append(box | {"box_id": row.id, "lead": box["track"] is None})
        touched_tracks |= {row.track_now, box["track"]} - {None}
        if box["track"]:
            tracked_frames.add(row.frame_id)
    if changes:
        db.execute(update(boxes).where(boxes.c.id == bindparam("box_id")), changes)
    elect_leads(db, touched_tracks | mark_parts(db, tracked_frames))


def _refresh_frames(db: Connection, frame_ids: Collection[int]) -> None:
    # `+ 0` keeps SQLite from reading the marks of every frame through the index on boxes.
    marks = _grouped(db, verdicts.c.frame_id, frame_ids, (verdicts.c.box_id + 0).is_(None))
    complete = {
        key for key, entries in marks.items() if [e.kind for e in replay.standing(entries)[-1:]] == ["complete"]
    }
    judged = exists().where(boxes.c.frame_id == frames.c.id, *Filter(verdict="judged").on_boxes())
    state = case((one_of(frames.c.id, complete), "complete"), (judged, "partial"), else_="untouched")
    db.execute(update(frames).where(one_of(frames.c.id, frame_ids)).values(state=state))
    summaries.outdate_frames(db, frame_ids)


def extend_to(db: Connection, frame_id: int, new_boxes: Mapping[int, int]) -> None:
    """A verdict on a whole track also covers the boxes, here by track, that join it while it is being followed."""
    if not new_boxes:
        return
    latest = select(verdicts.c.box_id).where(verdicts.c.kind.in_(OPINIONS)).order_by(verdicts.c.id.desc()).limit(1)
    judged = select(tracks.c.id, latest.where(verdicts.c.track == tracks.c.id).scalar_subquery())
    for track, box_id in db.execute(judged.where(one_of(tracks.c.id, new_boxes))).all():
        if box_id is None:
            continue
        for entry in replay.standing(history(db, box_id)):
            if entry.track == track and entry.kind in OPINIONS:
                record(
                    db,
                    entry.action_id,
                    entry.reviewer,
                    [VerdictEntry(entry.kind, frame_id, new_boxes[track], track=track)],
                )


def history(db: Connection, box_id: int) -> Sequence[VerdictRow]:
    if not frames_of(db, [box_id]):
        raise NotFound("That box is not stored.")
    return db.execute(select(verdicts).where(verdicts.c.box_id == box_id).order_by(verdicts.c.id)).all()


def reviewers(db: Connection) -> list[str]:
    return list(db.scalars(select(verdicts.c.reviewer).distinct().order_by(verdicts.c.reviewer)))


def awaiting_posture(db: Connection, min_size: float, limit: int) -> Sequence[BoxRow]:
    """Confirmed people, large enough to read, whose posture the model has not looked at."""
    confirmed = Filter(verdict="confirmed", min_size=min_size, leads=True).on_boxes()
    unread = select(boxes.c.id).where(*confirmed, boxes.c.read_posture.is_(None))
    return db.execute(select(boxes).where(boxes.c.id.in_(unread.limit(limit)))).all()


def store_readings(db: Connection, readings: dict[int, tuple[str, str]]) -> None:
    """Keep the model's posture and facing for each box. What a reviewer has set still wins."""
    for box_id, (posture, facing) in readings.items():
        db.execute(update(boxes).where(boxes.c.id == box_id).values(read_posture=posture, read_facing=facing))
    refresh_boxes(db, readings)
