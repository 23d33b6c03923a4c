"""Write the Events page's CSV, for every camera."""

from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from base.errors import BadRequest
from storage.queries.filters import Filter
from storage.store import Store
from training.datasets.destination import Occupied, staged_file
from workflows import library
from workflows.exchange.exporting import Export
from workflows.names import counted
from workflows.video import event_list, events, timelines
from workflows.video.events import EventFilter
from workflows.video.player import Span

_VERDICTS: dict[str | None, Any] = {None: None, "confirmed": "confirmed", "unsure": "unsure", "waiting": "unjudged"}
_SHARED = ("source", "first_day", "last_day", "from_time", "until_time")


def write(
    store: Store, export: Export, wanted: EventFilter, out: Path, confidence_of: Callable[[int], float]
) -> list[str]:
    """`export.wanted` narrows `wanted`. Where it has no `min_score`, `confidence_of` gives a collection's own."""
    boxes, fitting = export.wanted, {*_SHARED, "collection", "verdict", "min_score", "leads"}
    unfit = any(getattr(boxes, field.name) != field.default for field in fields(Filter) if field.name not in fitting)
    if unfit or boxes.verdict not in _VERDICTS or export.corrected or export.split or export.keep_gps:
        raise BadRequest(
            "Events are chosen by collection, source, time, length, --only-down, --min-score, and a --verdict of"
            " confirmed, unsure or waiting. No other option fits them."
        )
    wanted = replace(wanted, **{name: getattr(boxes, name) for name in _SHARED} | {"verdict": _VERDICTS[boxes.verdict]})
    names = [boxes.collection] if boxes.collection else library.collections(store)
    home = {source: key for key in names for source in library.source_names(store, key)}
    searches = []
    for timeline in timelines.listed(store, boxes.collection):
        if boxes.source in (None, *(recording.id for recording in timeline.recordings)):
            score = confidence_of(home[timeline.id]) if boxes.min_score is None else boxes.min_score
            searches.append(events.search(store, Span(boxes.collection, timeline.id, score), wanted))
    if not searches:
        raise BadRequest("There is no video there, and so no events.")
    try:
        with (
            staged_file(out / "events.csv" if out.is_dir() else out, "events.csv", export.overwrite) as folder,
            (folder / "events.csv").open("w", encoding="utf-8", newline="") as file,
        ):
            event_list.write_csv(searches, file)
    except Occupied as error:
        raise BadRequest(f"{error} Choose another place, or ask to overwrite it.") from error
    total, cameras = (
        sum(len(each.visits) for each in searches),
        {each.timeline.recordings[0].camera for each in searches},
    )
    return [f"Wrote {counted(total, 'event')}, from {counted(len(cameras), 'camera')}."]
