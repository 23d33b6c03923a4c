"""Who entered which zone, when and for how long, and when nobody was watching."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TextIO

import numpy as np

from storage.queries.video import presence
from storage.schema import corners_of
from storage.schema.rows import BoxRow, RecordingRow
from storage.store import Store
from training.datasets.spreadsheet import write_rows
from workflows.review import views
from workflows.review.views import JsonObject
from workflows.video import player, timelines, zones
from workflows.video.player import Span
from workflows.video.timelines import Timeline

WHOLE_VIEW = zones.Zone(name="Whole view", watched=True, points=[(0, 0), (1, 0), (1, 1), (0, 1)])
# A visit outlasts a step over the line this short, and a spell unseen this long.
OUTSIDE_S = 2
UNSEEN_S = 30
PER_PAGE = 20
COLUMNS = (
    *("person", "verdict", "zone", "entered", "left", "seconds", "camera", "file"),
    *("clock", "unwatched_seconds", "unwatched"),
)
MOST_GAPS_A_CELL = 500  # A spreadsheet's cell holds 32,767 characters.

Gap = tuple[float, float]


class _Seen(NamedTuple):
    """Without a picture, `box` is the same person's at another time, if there is any."""

    place_s: float
    inside: bool
    state: str
    pictured: bool
    box: BoxRow | None
    recording: RecordingRow


@dataclass(frozen=True)
class Event:
    """`entry` is the first box in the zone, and `best` the highest-scoring there. None if no picture is left."""

    track: int | None
    zone: str
    from_s: float
    to_s: float
    verdict: str
    entry: BoxRow | None
    best: BoxRow | None
    file: str
    guessed: bool


def watched(drawn: Sequence[zones.Zone]) -> list[zones.Zone]:
    return [zone for zone in drawn if zone.watched] or [WHOLE_VIEW]


def find(store: Store, span: Span) -> tuple[Timeline, list[Event]]:
    """In time order. A rejected track is nobody."""
    timeline, parts = player.parts(store, span)
    paths: dict[tuple[int, int], list[_Seen]] = defaultdict(list)
    with store.db.read() as db:
        areas = watched(zones.of_camera(db, timeline.recordings[0].camera_id))
        for recording, from_s, to_s in parts:
            boxes = presence.people(db, recording.id, from_s, to_s, span.min_score)
            others = timelines.unpictured(db, (recording, from_s, to_s), span.min_score)
            seen: list[tuple[float, int, str, bool, BoxRow | None]]
            seen = [(box.time_s, box.track or -abs(box.id), box.state, True, box) for box in boxes]
            seen += [(each.time_s, each.track, each.state, False, each.lead) for each in others]
            xyxy = np.array([*map(corners_of, boxes), *(each.xyxy for each in others)])
            offset_s, size_wh = timeline.offset_s(recording), (recording.width, recording.height)
            for index, zone in enumerate(areas):
                for (time_s, track, state, pictured, box), inside in zip(seen, zone.holds(xyxy, size_wh), strict=True):
                    paths[index, track].append(_Seen(offset_s + time_s, inside, state, pictured, box, recording))
    found = [
        _event(track, areas[index].name, visit)
        for (index, track), path in paths.items()
        for visit in _visits(sorted(path, key=lambda each: each.place_s))
    ]
    return timeline, sorted(found, key=lambda event: (event.from_s, event.track or 0, event.zone))


def unwatched(store: Store, timeline: Timeline, span: Span) -> list[Gap]:
    with store.db.read() as db:
        clipped = ((max(from_s, span.from_s), min(to_s, span.to_s)) for from_s, to_s in timelines.gaps(db, timeline))
        return [(from_s, to_s) for from_s, to_s in clipped if from_s < to_s]


def _visits(path: Sequence[_Seen]) -> Iterator[list[_Seen]]:
    visit: list[_Seen] = []
    stepped_out = False
    for seen in path:
        if seen.inside:
            if visit and seen.place_s - visit[-1].place_s > (OUTSIDE_S if stepped_out else UNSEEN_S):
                yield visit
                visit = []
            visit.append(seen)
        stepped_out = not seen.inside
    if visit:
        yield visit


def _event(track: int, zone: str, visit: Sequence[_Seen]) -> Event:
    states, first = {seen.state for seen in visit}, visit[0]
    verdict = "confirmed" if "confirmed" in states else "unsure" if "unsure" in states else "unjudged"
    boxes = [seen.box for seen in [seen for seen in visit if seen.pictured] or [first] if seen.box]
    entry = boxes[0] if boxes else None
    best = max(boxes, key=lambda box: (box.state == "confirmed", box.score), default=None)
    where = first.recording.name, first.recording.stated_by == "guess"
    return Event(track if track > 0 else None, zone, first.place_s, visit[-1].place_s, verdict, entry, best, *where)


def _gaps_by_event(found: Sequence[Event], gaps: Sequence[Gap]) -> dict[int, list[Gap]]:
    """Each gap goes with the index of the next event, or else of the last."""
    starts, shares = [event.from_s for event in found], defaultdict(list)
    for gap in gaps:
        shares[max(min(bisect_left(starts, sum(gap) / 2), len(found) - 1), 0)].append(gap)
    return shares


def _seconds(gaps: Sequence[Gap]) -> float:
    return round(sum((to_s - from_s for from_s, to_s in gaps), 0.0), 1)


def page(store: Store, span: Span, number: int) -> JsonObject:
    timeline, found = find(store, span)
    gaps = unwatched(store, timeline, span)
    first = min(number, max(len(found) - 1, 0) // PER_PAGE) * PER_PAGE
    shown, shares = found[first : first + PER_PAGE], _gaps_by_event(found, gaps)
    cards = {card["id"]: card for card in views.cards(store, list({event.best.id for event in shown if event.best}))}

    def times(from_s: float, to_s: float) -> JsonObject:
        return {"from_s": from_s, "to_s": to_s, "entered": f"{timeline.time_of_day(from_s):%Y-%m-%d %H:%M:%S}"}

    def is_guessed(gap: Gap) -> bool:
        return any(recording.stated_by == "guess" for recording, *_ in timeline.parts(gap[0] - 1, gap[1] + 1))

    items = [
        {
            "card": event.best and cards.get(event.best.id),
            "entry": event.entry and {"frame": event.entry.frame_id, "box": event.entry.id},
            **times(event.from_s, event.to_s),
            **{name: getattr(event, name) for name in ("track", "zone", "verdict", "guessed")},
        }
        for event in shown
    ]
    between = [times(*gap) | {"guessed": is_guessed(gap)} for row in range(PER_PAGE) for gap in shares[first + row]]
    paging = {"page": first // PER_PAGE, "first": first, "total": len(found)}
    return {"items": items, "gaps": between, "unwatched_s": sum(to_s - from_s for from_s, to_s in gaps), **paging}


def write_csv(store: Store, span: Span, file: TextIO) -> None:
    """Every row is a visit, so that counting rows counts people. Gaps ride in the last columns."""
    timeline, found = find(store, span)
    shares = _gaps_by_event(found, unwatched(store, timeline, span))

    def moment(place_s: float) -> str:
        return timeline.time_of_day(place_s).isoformat(" ", "seconds")

    def worded(gaps: Sequence[Gap]) -> str:
        spans = [f"{moment(from_s)} to {moment(to_s)}" for from_s, to_s in gaps[:MOST_GAPS_A_CELL]]
        return "; ".join(spans) + (f"; and {len(gaps) - len(spans)} more" if len(gaps) > len(spans) else "")

    def row(index: int, event: Event) -> tuple[object, ...]:
        times = moment(event.from_s), moment(event.to_s), round(event.to_s - event.from_s, 1)
        doubts = "guessed" if event.guessed else "", _seconds(shares[index]), worded(shares[index])
        return event.track, event.verdict, event.zone, *times, timeline.recordings[0].camera, event.file, *doubts

    # With no row to carry them, the header does.
    note = [f"unwatched: {worded(shares[0])}"] if shares and not found else []
    write_rows(file, [*COLUMNS, *note], (row(index, event) for index, event in enumerate(found)))


def camera_view(store: Store, timeline: Timeline) -> JsonObject:
    """A camera's zones, and a frame to draw them over."""
    camera_id = timeline.recordings[0].camera_id
    with store.db.read() as db:
        firsts = (presence.first_frame(db, recording.id, incomplete=False) for recording in timeline.recordings[::-1])
        return {"camera": camera_id, "zones": zones.of_camera(db, camera_id), "frame": next(filter(None, firsts), None)}
