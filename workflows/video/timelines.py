"""A camera's recordings laid along the time of day. A place on a timeline is in seconds from its start."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from storage import clock
from storage.errors import NotFound
from storage.queries.filters import SCORE_SLACK
from storage.queries.video import recordings, stretches
from storage.schema.rows import RecordingRow
from storage.store import Store
from workflows.footage.ingest import short_camera_names
from workflows.video import occupancy
from workflows.video.occupancy import Occupancy
from workflows.video.spells import CONFIRMED, GRID, HELD_S, WAITING

# Anything shorter shows as a gap: a camera that was dead all night must not look like two tidy timelines.
NEW_TIMELINE_AFTER = timedelta(hours=24)
BINS = 500
NARROWEST_BIN_S = 0.1
WALKED_CELLS = GRID // 8
TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 604800)
MOST_TICKS = 9

# A recording, and a span in its own time.
Part = tuple[RecordingRow, float, float]


@dataclass(frozen=True)
class Timeline:
    recordings: list[RecordingRow]
    camera: str

    @property
    def id(self) -> int:
        return int(self.recordings[0].id)

    @property
    def title(self) -> str:
        return f"{self.time_of_day(0):%Y-%m-%d %H:%M} · {self.camera}"

    @cached_property
    def length_s(self) -> float:
        return float(max(self.offset_s(recording) + recording.duration_s for recording in self.recordings))

    def offset_s(self, recording: RecordingRow) -> float:
        return float((recording.started_at - self.recordings[0].started_at).total_seconds())

    def place_of(self, time_of_day: datetime) -> float:
        """Of a time on the camera's clock."""
        first = self.recordings[0]
        moment = clock.as_stored(time_of_day.replace(tzinfo=clock.zone_named(first.time_zone)))
        return float((moment - first.started_at).total_seconds())

    def occupancy(self, store: Store, min_score: float, hurry: bool = False) -> Occupancy:
        return occupancy.load(store, self.recordings, list(map(self.offset_s, self.recordings)), min_score, hurry)

    def time_of_day(self, place_s: float) -> datetime:
        return clock.local(self.recordings[0].started_at, self.recordings[0].time_zone, place_s)

    def clock(self, place_s: float) -> str:
        return f"{self.time_of_day(place_s):%Y-%m-%d %H:%M:%S}"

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
    every = recordings.listed(db, collection_id)
    names = short_camera_names({recording.camera for recording in every})
    for recording in every:
        last = found[-1].recordings[-1] if found else None
        if last and _follows(recording, last):
            found[-1].recordings.append(recording)
        else:
            found.append(Timeline([recording], names[recording.camera]))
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
    """What the timeline draws. `share` is below 1 while some of it has still to be counted.

    A bin has its place, the most people at once in it, the most confirmed, whether it is complete, and its clock.
    `peak` is the first moment in view with the most people.
    """
    with store.db.read() as db:
        timeline = holding(db, collection_id, source_id)
        unwatched = gaps(db, timeline)
    from_s, to_s = view if view and view[0] < view[1] else (0, max(timeline.length_s, 1e-3))
    present = timeline.occupancy(store, min_score, hurry=True)
    edges = np.linspace(from_s, to_s, int(np.clip((to_s - from_s) / NARROWEST_BIN_S, 1, BINS)) + 1)
    # A count rises only where a spell begins.
    moments = np.union1d(edges[:-1], (starts := present.spells["from_s"])[(from_s <= starts) & (starts < to_s)])
    everyone, sure, confirmed = _at_once(timeline, present, moments, _is_sure(present, min_score))
    people = np.maximum(sure, everyone.clip(max=1))  # It never says "nobody" where Events lists someone.
    most = (np.maximum.reduceat(column, moments.searchsorted(edges[:-1])).tolist() for column in (people, confirmed))
    places_s = edges[:-1].tolist()
    bins = zip(places_s, *most, _complete(present, edges).tolist(), map(timeline.clock, places_s), strict=True)
    # A bin is in a gap if both its edges fall between the same gap's ends.
    after, before = np.ravel(unwatched).searchsorted(edges[:-1], "right"), np.ravel(unwatched).searchsorted(edges[1:])
    is_gap, peak_s = (after == before) & (after % 2 == 1), float(moments[people.argmax()])
    return {
        "id": timeline.id,
        "length_s": timeline.length_s,
        "view": (from_s, to_s),
        "recordings": [
            {"id": each.id, "offset_s": timeline.offset_s(each), "duration_s": each.duration_s}
            for each in timeline.recordings
        ],
        "gaps": unwatched,
        "bins": [each for each, hidden in zip(bins, is_gap, strict=True) if each[1] or not hidden],
        "bin_s": edges[1] - edges[0],
        "peak": {"people": int(people.max()), "place_s": peak_s, "clock": timeline.clock(peak_s)},
        "ticks": _ticks(timeline, from_s, to_s),
        "guessed": any(recording.stated_by == "guess" for recording in timeline.recordings),
        "share": present.share,
    }


def _is_sure(present: Occupancy, min_score: float) -> NDArray[np.bool_]:
    """One good frame gets a post a card. To add to a count, a track must score that on average, or walk."""
    spells = present.spells
    tracks, track_of = np.unique(spells["track"], return_inverse=True)
    surplus = (spells["mean_score"] - min_score + SCORE_SLACK) * (spells["until_s"] - spells["from_s"])
    is_clear = np.bincount(track_of, surplus) >= 0
    faint = ~is_clear[track_of[present.cell_spell]]
    places = np.unique(track_of[present.cell_spell[faint]] * GRID**2 + present.cells[faint]) // GRID**2
    walked = np.bincount(places, minlength=len(tracks)) >= WALKED_CELLS
    return (spells["state"] != WAITING) | (is_clear | walked)[track_of]


def _at_once(
    timeline: Timeline, present: Occupancy, moments: NDArray[np.float64], is_sure: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """Everyone at each moment, the sure, and the confirmed. Files that overlap do not add up."""
    ends_s: list[float] = []
    lanes = []
    for recording in timeline.recordings:
        start_s = timeline.offset_s(recording)
        lanes.append(lane := next((lane for lane, end_s in enumerate(ends_s) if end_s <= start_s), len(ends_s)))
        ends_s[lane : lane + 1] = [start_s + recording.duration_s + HELD_S]
    counts, spells = np.zeros((3, len(moments)), np.intp), present.spells
    for lane in range(len(ends_s)):
        own = np.take(lanes, present.recording) == lane
        for row, chosen in enumerate((own, own & is_sure, own & (spells["state"] == CONFIRMED))):
            came, went = (
                np.sort(spells[name][chosen]).searchsorted(moments, "right") for name in ("from_s", "until_s")
            )
            counts[row] = np.maximum(counts[row], came - went)
    return counts


def _complete(present: Occupancy, edges: NDArray[np.float64]) -> NDArray[np.bool_]:
    """With no frame in a bin there is nothing to complete, so the frame before speaks for it."""
    time_s, complete = present.progress["time_s"], np.append(False, present.progress["complete"])
    open_so_far = np.append(0, np.cumsum(~complete))
    return open_so_far[time_s.searchsorted(edges[1:]) + 1] == open_so_far[time_s.searchsorted(edges[:-1], "right")]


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


def _ticks(timeline: Timeline, from_s: float, to_s: float) -> list[tuple[float, str]]:
    step_s = next((step for step in TICK_STEPS_S if (to_s - from_s) / step <= MOST_TICKS), (to_s - from_s) / MOST_TICKS)
    start = timeline.time_of_day(from_s)
    into_day_s = (start - start.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()
    pattern = "%H:%M:%S" if step_s < 60 else "%H:%M" if step_s < 10800 else "%d %b %H:%M"
    places = np.arange(from_s + -into_day_s % step_s, to_s, step_s).tolist()
    return [(place_s, timeline.time_of_day(place_s + 0.001).strftime(pattern)) for place_s in places]
