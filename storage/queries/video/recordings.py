"""Videos and live recordings: their cameras, times and frames."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, exists, func, select, tuple_, update

from storage import clock
from storage.errors import NotFound
from storage.queries import backlog
from storage.queries.sources import add_source, ensure_row, members, select_frames
from storage.schema import cameras, frames, recordings, sources
from storage.schema.footage import UNKEPT
from storage.schema.rows import FrameTimeRow, RecordingRow, VideoFrameRow


def _select() -> Select[Any]:
    # Without the telemetry, which can be megabytes.
    own = (column for column in recordings.c if column.name not in ("source_id", "telemetry"))
    return select(sources, *own, cameras.c.name.label("camera")).join_from(recordings, sources).join(cameras)


def get(db: Connection, source_id: int) -> RecordingRow:
    if found := db.execute(_select().where(sources.c.id == source_id)).first():
        return found
    raise NotFound("That recording has been deleted.")


def listed(db: Connection, collection_id: int | None, camera_id: int | None = None) -> Sequence[RecordingRow]:
    """By camera, then in time order."""
    query = _select().order_by(cameras.c.name, recordings.c.started_at, sources.c.id)
    if collection_id:
        query = query.where(sources.c.id.in_(members(collection_id)))
    return db.execute(query.where(cameras.c.id == camera_id) if camera_id else query).all()


def with_neighbours(db: Connection, source_id: int) -> list[RecordingRow]:
    """A recording, between its camera's one before and one after, where there are such."""
    own, order = get(db, source_id), recordings.c["started_at", "source_id"]
    others = select(recordings.c.source_id).filter_by(camera_id=own.camera_id).limit(1)
    place, own_place = tuple_(*order), (own.started_at, own.id)
    before = db.scalar(others.where(place < own_place).order_by(*(key.desc() for key in order)))
    after = db.scalar(others.where(place > own_place).order_by(*order))
    return [get(db, each) for each in (before, source_id, after) if each]


def has_camera(db: Connection, camera_id: int) -> bool:
    return db.scalar(select(cameras.c.id).filter_by(id=camera_id)) is not None


def camera_named(db: Connection, name: str) -> int:
    return ensure_row(db, cameras, name=name).id


def add(
    db: Connection,
    source: dict[str, Any],
    size_wh: tuple[int, int],
    camera: str,
    stated_at: datetime,
    time_zone: str,
    **values: Any,
) -> int:
    """`source` has the kind, sha256, name, format and bytes. `values` has `duration_s`, `stated_by` and the rest."""
    source_id = add_source(db, size_wh, f"{camera}, {clock.local(stated_at, time_zone):%Y-%m-%d}", **source)
    times = {"stated_at": stated_at, "started_at": stated_at, "time_zone": time_zone}
    camera_id = camera_named(db, camera)
    db.execute(recordings.insert().values(source_id=source_id, camera_id=camera_id, **times, **values))
    _lay_end_to_end(db, get(db, source_id))
    return source_id


def change(db: Connection, source_id: int, **values: Any) -> None:
    db.execute(update(recordings).filter_by(source_id=source_id).values(values))


def add_lost(db: Connection, source_id: int, spans: Sequence[Sequence[float]]) -> None:
    """Spans with no frames."""
    if spans:
        change(db, source_id, lost=joined([*(get(db, source_id).lost or ()), *spans]))


def joined(spans: Sequence[Sequence[float]]) -> list[list[float]]:
    """In order, and those that touch as one."""
    merged: list[list[float]] = []
    for from_s, to_s in sorted(map(list, spans)):
        if merged and from_s <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], to_s)
        else:
            merged.append([from_s, to_s])
    return merged


def telemetry(db: Connection, source_id: int) -> bytes | None:
    return db.scalar(select(recordings.c.telemetry).filter_by(source_id=source_id))


def _lay_end_to_end(db: Connection, new: RecordingRow) -> None:
    """A camera films one thing at a time.

    Its files state the same start where they are chapters of one take, and overlap where their starts are guessed
    from the dates of copies. Those follow each other, by name. Only a new one, and those that it pushes on, move.
    """
    if new.stated_by == "user":
        return
    is_stated = (recordings.c.stated_by == "file") | recordings.c.wall_clock
    chapters = is_stated & (recordings.c.stated_at == new.stated_at)
    take = chapters if new.stated_by == "file" or new.wall_clock else ~is_stated
    alike = select(sources.c.id, *recordings.c["stated_at", "started_at", "duration_s"]).join_from(recordings, sources)
    alike = alike.where(recordings.c.camera_id == new.camera_id, recordings.c.stated_by != "user", take)
    name = sources.c.name.collate("C") if db.dialect.name == "postgresql" else sources.c.name
    order = func.length(name), name, sources.c.id
    is_before = tuple_(*order) < (len(new.name), new.name, new.id)
    before = db.execute(alike.where(is_before).order_by(*(key.desc() for key in order)).limit(1)).first()
    free_at = before.started_at + timedelta(seconds=before.duration_s) if before else new.stated_at
    moved = {}
    with db.execute(alike.where(~is_before).order_by(*order)) as following:
        for row in following:
            if (start := max(row.stated_at, free_at)) != row.started_at:
                moved[row.id] = {"started_at": start}
            elif row.id != new.id:
                break
            free_at = start + timedelta(seconds=row.duration_s)
    move(db, moved)


def move(db: Connection, values: Mapping[int, Mapping[str, Any]]) -> None:
    """Change recordings, by id, in a way that makes their frames' times of day stale. Each gets the same columns."""
    if values:
        rows = [{"moved": source_id, **each} for source_id, each in values.items()]
        db.execute(update(recordings).where(recordings.c.source_id == bindparam("moved")), rows)
        backlog.mark_stale(db, values, "times")


def stamp(db: Connection, source_id: int, stale: Sequence[FrameTimeRow]) -> None:
    """Give these frames of a recording their time of day."""
    recording = get(db, source_id)
    times = [{"frame_id": frame.id, "taken_at": _time_of_day(recording, frame.time_s)} for frame in stale]
    db.execute(update(frames).where(frames.c.id == bindparam("frame_id")), times)


def _time_of_day(recording: RecordingRow, time_s: float) -> datetime:
    return clock.local(recording.started_at, recording.time_zone, time_s).replace(tzinfo=None)


def ensure_frame(db: Connection, recording: RecordingRow, number: int, time_s: float, kept: bool = False) -> int:
    key = {"source_id": recording.id, "number": number}
    taken_at = _time_of_day(recording, time_s)
    insert = frames.insert().values(time_s=time_s, taken_at=taken_at, kept=kept, **key).returning(frames.c.id)
    return db.scalar(select(frames.c.id).filter_by(**key)) or db.execute(insert).scalar_one()


def frames_between(
    db: Connection, source_id: int, from_s: float = 0, to_s: float = float("inf")
) -> Sequence[VideoFrameRow]:
    query = select_frames().where(frames.c.source_id == source_id, frames.c.time_s.between(from_s, to_s))
    return db.execute(query.order_by(frames.c.number)).all()


def with_frames_to_save(db: Connection) -> Sequence[RecordingRow]:
    """The videos that are only in the user's own folders, and have judged frames with no picture of their own."""
    due = exists().where(frames.c.source_id == sources.c.id, UNKEPT)
    return db.execute(_select().where(recordings.c.path.is_not(None), due)).all()


def judged_frames(db: Connection, source_id: int) -> Sequence[Row[Any]]:
    query = select(*frames.c["id", "number", "time_s", "kept"]).filter_by(source_id=source_id)
    return db.execute(query.where(frames.c.state != "untouched").order_by(frames.c.number)).all()


def mark_kept(db: Connection, source_id: int, number: int | None) -> None:
    """One frame has a picture of its own or, without a number, none has."""
    query = update(frames).filter_by(source_id=source_id)
    which = frames.c.kept if number is None else frames.c.number == number
    db.execute(query.where(which).values(kept=number is not None))
