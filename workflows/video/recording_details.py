"""Correct when a recording started, and which camera made it."""

from datetime import datetime, timedelta
from zoneinfo import available_timezones

from base.errors import BadRequest
from storage import clock
from storage.queries import backlog, summaries
from storage.queries.video import recordings
from storage.queries.video.zones import add_zone
from storage.schema.rows import RecordingRow
from storage.store import Store
from workflows.names import checked_name
from workflows.video import timelines, zones

_STATED_BY = {"file": "from the file", "guess": "guessed from the file's date", "user": ""}


def start_source(recording: RecordingRow) -> str:
    if recording.stated_by == "guess" and recording.wall_clock:
        return "guessed: day and month may be swapped"
    return _STATED_BY[recording.stated_by]


def start_of(recording: RecordingRow) -> datetime:
    return clock.local(recording.started_at, recording.time_zone)


def time_zones(recording: RecordingRow) -> list[str]:
    return sorted(available_timezones() | {recording.time_zone})


def start_in(recording: RecordingRow, time_zone: str) -> datetime:
    """Its start if only the zone is corrected: a wall clock keeps its time of day, and anything else its moment."""
    start, zone = start_of(recording), clock.zone_named(time_zone)
    return start.replace(tzinfo=zone) if recording.wall_clock else start.astimezone(zone)


def as_typed(start: datetime) -> str:
    return f"{start:%Y-%m-%d %H:%M:%S}"


def _typed_start(recording: RecordingRow, typed: str, time_zone: str) -> datetime | None:
    """None if the start was left as it is shown."""
    if typed.strip() == as_typed(start_in(recording, time_zone)):
        return None
    try:
        start = datetime.fromisoformat(typed.strip())
    except ValueError as error:
        raise BadRequest("Write the start as year, month, day and time: 2026-05-03 21:04:30.") from error
    if not 1900 < start.year < 3000:
        raise BadRequest("The year must be between 1900 and 3000.")
    return start if start.tzinfo else start.replace(tzinfo=clock.zone_named(time_zone))


def effect(recording: RecordingRow, typed: str, time_zone: str) -> str:
    """What `correct` would do, in a sentence or two."""
    if start := _typed_start(recording, typed, time_zone):
        shift_s = round((clock.as_stored(start) - recording.started_at).total_seconds())
        moved = f"moves {timedelta(seconds=abs(shift_s))} {'later' if shift_s > 0 else 'earlier'}"
        return f"The recording {moved if shift_s else 'does not move'}, and starts at that time in {time_zone}."
    before, after = f"{start_of(recording):%H:%M:%S}", f"{start_in(recording, time_zone):%H:%M:%S}"
    if recording.wall_clock:
        return f"This start was read off a clock, so it is {before} in whichever time zone you choose."
    if time_zone == recording.time_zone:
        return "Another time zone does not move the recording. It only changes how its times are shown."
    return f"The recording does not move: {before} in {recording.time_zone} is {after} in {time_zone}."


def correct(
    store: Store, collection_id: int, source_id: int, typed: str, time_zone: str, camera: str, others_too: bool
) -> None:
    """`typed` is the time of day at its start. With `others_too`, the rest of its timeline moves along."""
    with store.db.write() as db:
        recording = recordings.get(db, source_id)
        start = _typed_start(recording, typed, time_zone)
        shift = clock.as_stored(start or start_in(recording, time_zone)) - recording.started_at
        shown = {each.camera: each.recordings[0].camera for each in timelines.of_collection(db, collection_id)}
        camera_id = recordings.camera_named(db, shown.get(camera.strip()) or checked_name(camera))
        if not recordings.listed(db, None, camera_id) and not zones.of_camera(db, camera_id):
            for zone in zones.of_camera(db, recording.camera_id):
                add_zone(db, camera_id, **zone.model_dump())
        moving = timelines.holding(db, collection_id, source_id).recordings if others_too else [recording]
        # A guess stays a guess until a start is typed.
        common = {"time_zone": time_zone, "camera_id": camera_id}
        common |= {"stated_by": "user", "wall_clock": True} if start else {}
        values = {
            each.id: common | {"started_at": each.started_at + shift, "stated_at": each.stated_at + shift}
            for each in moving
        }
        recordings.move(db, values)
        rezoned = [each.id for each in moving if each.camera_id != camera_id]
        backlog.mark_stale(db, rezoned, "zones")
        summaries.outdate_sources(db, rezoned)
    refresh(store)
    zones.refresh(store)


def refresh(store: Store) -> None:
    """Give every frame the time of day that its recording's start now implies."""
    backlog.refresh(store, "times", recordings.stamp)
