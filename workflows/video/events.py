"""Who entered which zone, when and for how long, and when nobody was watching."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from storage.schema.rows import RecordingRow
from storage.store import Store
from workflows.video import player, timelines, zones
from workflows.video.lying import DOWN_S
from workflows.video.occupancy import Occupancy
from workflows.video.player import Span
from workflows.video.spells import CONFIRMED, OUTSIDE_S, UNSEEN_S, Table, changes
from workflows.video.timelines import Timeline

VERDICTS = ("unjudged", "unsure", "confirmed")  # By a spell's state.
# `zone` and `recording` are indices. The boxes are 0 where no picture is left.
VISIT = np.dtype(
    [
        *((name, "i8") for name in ("track", "zone", "recording", "state", "first_box", "best_box")),
        *((name, "f8") for name in ("from_s", "to_s", "lying_s")),
    ]
)

Gap = tuple[float, float]
EventOrder = Literal["oldest", "newest", "longest", "shortest"]


@dataclass(frozen=True)
class EventFilter:
    """A visit is kept whole if any of it falls in the days and hours, which may span midnight."""

    order: EventOrder = "oldest"
    min_seconds: float = 0
    only_down: bool = False
    verdict: Literal["unjudged", "unsure", "confirmed"] | None = None
    source: int | None = None
    first_day: date | None = None
    last_day: date | None = None
    from_time: time | None = None
    until_time: time | None = None


EVERYONE = EventFilter()


@dataclass(frozen=True)
class Event:
    """One visit. `first_box` is its first in the zone, and `best_box` the highest-scoring there."""

    track: int | None
    zone: str
    from_s: float
    to_s: float
    verdict: str
    first_box: int | None
    best_box: int | None
    recording: RecordingRow
    lying_s: float
    down: bool
    overstayed: bool


@dataclass(frozen=True)
class Found:
    """The visits that a filter keeps, in time order, and the gaps in its times. `windows` are those times."""

    timeline: Timeline
    present: Occupancy
    areas: list[zones.Zone]
    visits: Table
    windows: NDArray[np.float64]
    gaps: list[Gap]

    def in_order(self, order: EventOrder) -> NDArray[np.intp]:
        key = self.visits["from_s"] if order in ("oldest", "newest") else _seconds(self.visits)
        return np.argsort(-key if order in ("newest", "longest") else key, kind="stable")

    def event(self, index: int) -> Event:
        track, zone, recording, state, first_box, best_box, from_s, to_s, lying_s = self.visits[index].tolist()
        area, boxes = self.areas[zone], (first_box or None, best_box or None)
        who, where = track if track > 0 else None, self.timeline.recordings[recording]
        flags = lying_s > DOWN_S, 0 < area.stay_s <= to_s - from_s
        return Event(who, area.name, from_s, to_s, VERDICTS[state], *boxes, where, lying_s, *flags)


def search(store: Store, span: Span, wanted: EventFilter = EVERYONE, hurry: bool = False) -> Found:
    """A rejected track is nobody. In a `hurry`, `present.share` says how much has been searched."""
    timeline = player.parts(store, span)[0]
    present = timeline.occupancy(store, span.min_score, hurry)
    with store.db.read() as db:
        areas = zones.watched(zones.of_camera(db, timeline.recordings[0].camera_id))
        unwatched = np.reshape(timelines.gaps(db, timeline), (-1, 2))
    order = np.lexsort((present.spells["from_s"], present.spells["track"]))
    spells, recording = present.spells[order], present.recording[order]
    visits = np.concatenate([_visits(spells, recording, zone) for zone in range(len(areas))])
    windows = _windows(timeline, span, wanted)
    kept = overlap(visits, windows) & (_seconds(visits) >= wanted.min_seconds)
    kept &= (visits["lying_s"] > DOWN_S) | (not wanted.only_down)
    if wanted.verdict:
        kept &= visits["state"] == VERDICTS.index(wanted.verdict)
    visits = visits[kept]
    visits = visits[np.lexsort((visits["zone"], visits["track"], visits["from_s"]))]
    clipped = (gap for window in windows for gap in unwatched.clip(*window).tolist())
    return Found(timeline, present, areas, visits, windows, [(start, end) for start, end in clipped if start < end])


def find(store: Store, span: Span) -> tuple[Timeline, list[Event]]:
    """Every event, in time order."""
    found = search(store, span)
    return found.timeline, list(map(found.event, range(len(found.visits))))


def overlap(spans: Table, windows: NDArray[np.float64]) -> NDArray[np.bool_]:
    return windows[:, 0].searchsorted(spans["to_s"], "right") > windows[:, 1].searchsorted(spans["from_s"], "right")


def _seconds(visits: Table) -> NDArray[np.float64]:
    """As they are shown, so that a filter keeps a visit of just its length."""
    return np.round(visits["to_s"] - visits["from_s"], 1)


def _visits(spells: Table, recording: NDArray[np.intp], zone: int) -> Table:
    """`spells` are by track and time."""
    rows = np.flatnonzero(spells["zones"] >> zone & 1)
    inside = spells[rows]
    stepped_out = np.diff(rows, prepend=0) > 1
    away_s = inside["from_s"] - np.roll(inside["to_s"], 1)
    begins = changes(inside["track"]) | (away_s > np.where(stepped_out, OUTSIDE_S, UNSEEN_S))
    first, visit_of = np.flatnonzero(begins), begins.cumsum()
    visits = np.zeros(len(first), VISIT)
    visits["zone"], visits["recording"] = zone, recording[rows[first]]
    for name, total in (("track", np.minimum), ("from_s", np.minimum), ("to_s", np.maximum), ("state", np.maximum)):
        visits[name] = total.reduceat(inside[name], first)
    visits["lying_s"] = np.add.reduceat(inside["lying_s"], first)
    # Scores are at most 1, so each term outweighs those after it.
    merit = 4 * inside["pictured"] + 2 * (inside["state"] == CONFIRMED) + inside["score"]
    for name, key in (("first_box", inside["pictured"]), ("best_box", merit)):
        tops = np.flatnonzero(key == np.maximum.reduceat(key, first)[visit_of - 1])
        visits[name] = inside[name][tops[changes(visit_of[tops])]]
    return visits


def _windows(timeline: Timeline, span: Span, wanted: EventFilter) -> NDArray[np.float64]:
    """The places that the filter asks about, as (N, 2), in order."""
    first, last = timeline.time_of_day(0).date(), timeline.time_of_day(timeline.length_s).date()
    from_s, to_s, day = span.from_s, span.to_s, timedelta(days=1)
    if wanted.first_day and wanted.first_day > first:
        from_s = max(from_s, timeline.place_of(datetime.combine(min(wanted.first_day, last + day), time.min)))
    if wanted.last_day and wanted.last_day < last:
        to_s = min(to_s, timeline.place_of(datetime.combine(max(wanted.last_day + day, first), time.min)))
    for recording in timeline.recordings:
        if recording.id == wanted.source:
            offset_s = timeline.offset_s(recording)
            from_s, to_s = max(from_s, offset_s), min(to_s, offset_s + recording.duration_s)
    windows = [(from_s, to_s)]
    if wanted.from_time or wanted.until_time:
        opens, closes = wanted.from_time or time.min, wanted.until_time or time.max
        days = [first + number * day for number in range(-1, (last - first).days + 1)]
        hours = [
            (datetime.combine(each, opens), datetime.combine(each + day * (closes < opens), closes)) for each in days
        ]
        # The closing second is inside.
        windows = [
            (max(timeline.place_of(start), from_s), min(timeline.place_of(end) + 1, to_s)) for start, end in hours
        ]
    return np.reshape([(start, end) for start, end in windows if start < end], (-1, 2))
