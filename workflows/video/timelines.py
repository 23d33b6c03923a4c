"""A camera's recordings laid along the time of day. A place on a timeline is in seconds from its start."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from typing import Any

import numpy as np
from sqlalchemy import Connection

from storage import clock
from storage.errors import NotFound
from storage.queries.video import presence, recordings, stretches
from storage.schema.rows import RecordingRow
from storage.store import Store
from workflows.video import zones

# Anything shorter shows as a gap: a camera that was dead all night must not look like two tidy timelines.
NEW_TIMELINE_AFTER = timedelta(hours=24)
BINS = 500
# A live position is stored about every two seconds, unless a frame is.
STAYED_S = 5
TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 604800)
MOST_TICKS = 9

# A recording, and a span in its own time.
Part = tuple[RecordingRow, float, float]


@dataclass(frozen=True)
class Timeline:
    recordings: list[RecordingRow]

    @property
    def id(self) -> int:
        return int(self.recordings[0].id)

    @property
    def title(self) -> str:
        return f"{self.time_of_day(0):%Y-%m-%d %H:%M} · {self.recordings[0].camera}"

    @property
    def length_s(self) -> float:
        return float(max(self.offset_s(recording) + recording.duration_s for recording in self.recordings))

    def offset_s(self, recording: RecordingRow) -> float:
        return float((recording.started_at - self.recordings[0].started_at).total_seconds())

    def time_of_day(self, place_s: float) -> datetime:
        return clock.local(self.recordings[0].started_at, self.recordings[0].time_zone, place_s)

    def parts(self, from_s: float, to_s: float) -> Iterator[Part]:
        for recording in self.recordings:
            offset_s = self.offset_s(recording)
            if from_s <= offset_s + recording.duration_s and offset_s <= to_s:
                yield recording, from_s - offset_s, to_s - offset_s


def _follows(recording: RecordingRow, last: RecordingRow) -> bool:
    ended = last.started_at + timedelta(seconds=last.duration_s)
    return last.camera_id == recording.camera_id and recording.started_at - ended < NEW_TIMELINE_AFTER


def of_collection(db: Connection, collection_id: int | None) -> list[Timeline]:
    found: list[Timeline] = []
    for recording in recordings.listed(db, collection_id):
        last = found[-1].recordings[-1] if found else None
        if last and _follows(recording, last):
            found[-1].recordings.append(recording)
        else:
            found.append(Timeline([recording]))
    return found


def listed(store: Store, collection_id: int | None) -> list[Timeline]:
    with store.db.read() as db:
        return of_collection(db, collection_id)


def holding(db: Connection, collection_id: int | None, source_id: int) -> Timeline:
    for timeline in of_collection(db, collection_id):
        if any(recording.id == source_id for recording in timeline.recordings):
            return timeline
    raise NotFound("That recording is no longer in this collection.")


def chart(
    store: Store, collection_id: int | None, source_id: int, view: tuple[float, float] | None, min_score: float
) -> dict[str, Any]:
    """What the timeline draws. Each bin has the most people in one of its frames, and the most confirmed."""
    with store.db.read() as db:
        timeline = holding(db, collection_id, source_id)
        from_s, to_s = view if view and view[0] < view[1] else (0, max(timeline.length_s, 1e-3))
        counted = [
            (timeline.offset_s(recording) + time_s, *counts)
            for recording, start_s, end_s in timeline.parts(from_s, to_s)
            for time_s, *counts in _counts(db, (recording, start_s, end_s), min_score)
        ]
        offsets = {recording.id: timeline.offset_s(recording) for recording in timeline.recordings}
        unwatched = gaps(db, timeline)
    return {
        "id": timeline.id,
        "length_s": timeline.length_s,
        "view": (from_s, to_s),
        "recordings": [
            {"id": each.id, "offset_s": offsets[each.id], "duration_s": each.duration_s} for each in timeline.recordings
        ],
        "gaps": unwatched,
        "bins": _binned(counted, from_s, to_s),
        "ticks": _ticks(timeline, from_s, to_s),
    }


def unpictured(db: Connection, part: Part, min_score: float) -> list[presence.Unpictured]:
    """Who is known to have been there at moments of which there is no picture."""
    recording, from_s, to_s = part
    seen = presence.unpictured(db, recording.id, from_s, to_s, min_score)
    drawn, size_wh = zones.of_camera(db, recording.camera_id), (recording.width, recording.height)
    left_out = zones.left_out(drawn, np.array([each.xyxy for each in seen]), size_wh)
    return [each for each, out in zip(seen, left_out, strict=True) if not out or each.state != "waiting"]


def _counts(db: Connection, part: Part, min_score: float) -> list[Sequence[Any]]:
    """As `presence.counts`, with the frames that were trimmed and the stays between stored frames."""
    recording, from_s, to_s = part
    seen = unpictured(db, part, min_score)
    frames: Sequence[Sequence[Any]] = presence.counts(db, recording.id, from_s, to_s, min_score)
    trimmed = _tally([(each.time_s, each.state) for each in seen if each.trimmed], lambda _: False)
    step_s, times = max((to_s - from_s) / BINS, 0.5), [time_s for time_s, *_ in frames]
    framed = {time_s // step_s for time_s, *_ in [*frames, *trimmed]}
    stays = [(step * step_s, state) for step, state in _stays(seen, step_s) if step not in framed]
    # With no picture there is nothing to complete, so the frame before speaks for them.
    is_complete = [False, *(complete for _, complete, *_ in frames)]
    return [*frames, *trimmed, *_tally(stays, lambda time_s: is_complete[bisect_right(times, time_s)])]


def _stays(seen: Sequence[presence.Unpictured], step_s: float) -> Iterator[tuple[int, str]]:
    """Each step of time that lies between two close sightings of one person, with their state."""
    last_s: dict[int, float] = {}
    for each in (each for each in seen if not each.trimmed):
        if each.time_s - (since_s := last_s.get(each.track, each.time_s)) <= STAYED_S:
            yield from ((step, each.state) for step in range(ceil(since_s / step_s), ceil(each.time_s / step_s)))
        last_s[each.track] = each.time_s


def _tally(seen: Sequence[tuple[float, str]], is_complete: Callable[[float], bool]) -> list[Sequence[Any]]:
    people = Counter(time_s for time_s, _ in seen)
    confirmed = Counter(time_s for time_s, state in seen if state == "confirmed")
    return [(time_s, is_complete(time_s), count, confirmed[time_s]) for time_s, count in people.items()]


def gaps(db: Connection, timeline: Timeline) -> list[tuple[float, float]]:
    """The spans that were not recorded, were lost, or were not analysed."""
    offsets = {recording.id: timeline.offset_s(recording) for recording in timeline.recordings}
    analysed = [
        (offsets[stretch.source_id] + stretch.start_s, offsets[stretch.source_id] + stretch.reached_s)
        for stretch in stretches.of_sources(db, offsets)
    ]
    found, reached_s = [], 0.0
    for start_s, end_s in [*sorted(each for each in analysed if each[0] < each[1]), (timeline.length_s,) * 2]:
        # Files are stamped to the second, so consecutive ones may seem that far apart.
        if start_s - reached_s > 1:
            found.append((reached_s, start_s))
        reached_s = max(reached_s, end_s)
    lost = [
        (offsets[each.id] + from_s, offsets[each.id] + to_s)
        for each in timeline.recordings
        for from_s, to_s in each.lost or ()
    ]
    return [(from_s, to_s) for from_s, to_s in recordings.joined([*found, *lost])]


def _binned(counted: Sequence[tuple[Any, ...]], from_s: float, to_s: float) -> list[tuple[float, int, int, bool]]:
    """Place, people, confirmed, and whether all its frames are complete, for each bin that has a frame."""
    if not counted:
        return []
    place_s, complete, people, confirmed = np.array(sorted(counted), float).T
    firsts = np.unique(((place_s - from_s) / (to_s - from_s) * BINS).astype(int), return_index=True)[1]
    most = (np.maximum.reduceat(column, firsts).astype(int).tolist() for column in (people, confirmed))
    return list(zip(place_s[firsts].tolist(), *most, (np.minimum.reduceat(complete, firsts) > 0).tolist(), strict=True))


def _ticks(timeline: Timeline, from_s: float, to_s: float) -> list[tuple[float, str]]:
    step_s = next((step for step in TICK_STEPS_S if (to_s - from_s) / step <= MOST_TICKS), (to_s - from_s) / MOST_TICKS)
    start = timeline.time_of_day(from_s)
    into_day_s = (start - start.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()
    pattern = "%H:%M:%S" if step_s < 60 else "%H:%M" if step_s < 10800 else "%d %b %H:%M"
    places = np.arange(from_s + -into_day_s % step_s, to_s, step_s).tolist()
    return [(place_s, timeline.time_of_day(place_s + 0.001).strftime(pattern)) for place_s in places]
