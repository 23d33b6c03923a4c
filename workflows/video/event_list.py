"""Events as users get them: a page of the list, or all of it as CSV."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

import numpy as np

from storage.queries.boxes import verdicts
from storage.queries.video import presence
from storage.store import Store
from training.datasets.spreadsheet import write_rows
from workflows.review import views
from workflows.review.views import JsonObject
from workflows.video import events, heat_map, player, zones
from workflows.video.events import EVERYONE, EventFilter, EventOrder, Found, Gap
from workflows.video.lying import DOWN_S
from workflows.video.player import Span
from workflows.video.timelines import Timeline

PER_PAGE = 20
COLUMNS = (
    *("person", "verdict", "zone", "entered", "left", "seconds", "camera", "file"),
    *("clock", "unwatched_seconds", "unwatched", "lying_seconds", "flags"),
)
MOST_GAPS_A_CELL = 500  # A spreadsheet's cell holds 32,767 characters.


def _gaps_by_event(found: Found) -> dict[int, list[Gap]]:
    """Each gap goes with the index of the next event, or else of the last."""
    starts, shares = np.ascontiguousarray(found.visits["from_s"]), defaultdict(list)
    for gap in found.gaps:
        shares[max(min(int(starts.searchsorted(sum(gap) / 2)), len(starts) - 1), 0)].append(gap)
    return shares


def _seconds(gaps: Iterable[Gap]) -> float:
    return round(sum((to_s - from_s for from_s, to_s in gaps), 0.0), 1)


def page(store: Store, span: Span, number: int, wanted: EventFilter = EVERYONE) -> JsonObject:
    """`share` is below 1 while some of the timeline has still to be searched. Gaps are listed in time orders only."""
    found = events.search(store, span, wanted, hurry=True)
    timeline, total = found.timeline, len(found.visits)
    first = min(number, max(total - 1, 0) // PER_PAGE) * PER_PAGE
    rows = found.in_order(wanted.order)[first : first + PER_PAGE].tolist()
    shown, shares = list(map(found.event, rows)), _gaps_by_event(found)
    cards = {card["id"]: card for card in views.cards(store, list({each.best_box for each in shown if each.best_box}))}
    with store.db.read() as db:
        frames = verdicts.frames_of(db, {event.first_box for event in shown if event.first_box})

    def times(from_s: float, to_s: float) -> JsonObject:
        return {"from_s": from_s, "to_s": to_s, "entered": timeline.clock(from_s)}

    guessed = [each for each in timeline.recordings if player.is_guessed([each])]
    guesses = Timeline([timeline.recordings[0], *guessed], timeline.camera)

    def is_guessed(gap: Gap) -> bool:
        return player.is_guessed(recording for recording, *_ in guesses.parts(gap[0] - 1, gap[1] + 1))

    items = [
        {
            "card": cards.get(event.best_box),
            "entry": {"frame": frames[event.first_box], "box": event.first_box} if event.first_box in frames else None,
            "guessed": player.is_guessed([event.recording]),
            **times(event.from_s, event.to_s),
            **{name: getattr(event, name) for name in ("track", "zone", "verdict", "lying_s", "down", "overstayed")},
        }
        for event in shown
    ]
    between = [gap for row in rows or [0] for gap in shares[row]] if wanted.order in ("oldest", "newest") else []
    return {
        "items": items,
        "gaps": [times(*gap) | {"guessed": is_guessed(gap)} for gap in sorted(between)],
        "unwatched_s": _seconds(found.gaps),
        "down": int((found.visits["lying_s"] > DOWN_S).sum()),
        "heat": heat_map.picture(found),
        "share": found.present.share,
        **{"page": first // PER_PAGE, "first": first, "total": total},
    }


def write_csv(searches: Sequence[Found], file: TextIO, order: EventOrder = "oldest") -> None:
    """Every row is a visit. Gaps ride in their columns, or in the header where a timeline has no row to carry them."""
    notes = [
        f"unwatched{f' at {each.timeline.camera}' * (len(searches) > 1)}: {_worded(each, each.gaps)}"
        for each in searches
        if each.gaps and not len(each.visits)
    ]
    write_rows(file, [*COLUMNS, *notes], (row for found in searches for row in _rows(found, order)))


def _moment(found: Found, place_s: float) -> str:
    return found.timeline.time_of_day(place_s).isoformat(" ", "seconds")


def _worded(found: Found, gaps: Sequence[Gap]) -> str:
    spans = [f"{_moment(found, from_s)} to {_moment(found, to_s)}" for from_s, to_s in gaps[:MOST_GAPS_A_CELL]]
    return "; ".join(spans) + (f"; and {len(gaps) - len(spans)} more" if len(gaps) > len(spans) else "")


def _rows(found: Found, order: EventOrder) -> Iterator[tuple[object, ...]]:
    shares = _gaps_by_event(found)
    for index in found.in_order(order).tolist():
        event, gaps = found.event(index), shares.get(index, [])
        times = _moment(found, event.from_s), _moment(found, event.to_s), round(event.to_s - event.from_s, 1)
        where = found.timeline.camera, event.recording.name
        doubts = "guessed" * player.is_guessed([event.recording]), _seconds(gaps), _worded(found, gaps)
        flags = "; ".join(["down"] * event.down + ["long stay"] * event.overstayed)
        yield event.track, event.verdict, event.zone, *times, *where, *doubts, round(event.lying_s, 1), flags


def camera_view(store: Store, timeline: Timeline) -> JsonObject:
    """A camera's zones, and a frame to draw them over."""
    camera_id = timeline.recordings[0].camera_id
    with store.db.read() as db:
        firsts = (presence.first_frame(db, recording.id, incomplete=False) for recording in timeline.recordings[::-1])
        return {"camera": camera_id, "zones": zones.of_camera(db, camera_id), "frame": next(filter(None, firsts), None)}
