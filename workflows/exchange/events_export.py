"""Write the Events page's CSV, for every camera."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from base.errors import BadRequest
from storage.queries.filters import Filter
from storage.store import Store
from training.datasets.destination import Occupied, staged_file
from workflows import confidence, library
from workflows.exchange.exporting import Export, ExportPreview
from workflows.names import counted
from workflows.video import event_list, events, timelines
from workflows.video.events import EVERYONE, EventFilter, Found
from workflows.video.player import Span
from workflows.video.spells import CONFIRMED

_VERDICTS: dict[str | None, Any] = {None: None, "confirmed": "confirmed", "unsure": "unsure", "waiting": "unjudged"}
_SHARED = ("source", "first_day", "last_day", "from_time", "until_time")


def fits(boxes: Filter) -> bool:
    """Whether events can be chosen by this filter."""
    fitting = {*_SHARED, "collection", "verdict", "min_score", "leads"}
    unfit = any(getattr(boxes, field.name) != field.default for field in fields(Filter) if field.name not in fitting)
    return not unfit and boxes.verdict in _VERDICTS


def _search(store: Store, export: Export, wanted: EventFilter) -> list[Found]:
    """`export.wanted` narrows `wanted`. Where it has no `min_score`, each collection has its own."""
    boxes = export.wanted
    if not fits(boxes) or export.corrected or export.split or export.keep_gps:
        raise BadRequest(
            "Events are chosen by collection, video, time, length of stay, lowest confidence, someone down, and a"
            " verdict of confirmed, unsure or unjudged. No other option fits them."
        )
    wanted = replace(wanted, **{name: getattr(boxes, name) for name in _SHARED} | {"verdict": _VERDICTS[boxes.verdict]})
    names = [boxes.collection] if boxes.collection else library.collections(store)
    home = {source: key for key in names for source in library.source_names(store, key)}
    searches = []
    for timeline in timelines.listed(store, boxes.collection):
        if boxes.source in (None, *(recording.id for recording in timeline.recordings)):
            score = confidence.of_collection(store, home[timeline.id]) if boxes.min_score is None else boxes.min_score
            searches.append(events.search(store, Span(boxes.collection, timeline.id, score), wanted))
    if not searches:
        raise BadRequest("There is no video there, and so no events.")
    return searches


def preview(store: Store, export: Export) -> ExportPreview:
    states = [state for found in _search(store, export, EVERYONE) for state in found.visits["state"].tolist()]
    doubtful = len(states) - states.count(CONFIRMED)
    return ExportPreview(len(states), [f"Not confirmed, and marked so: {doubtful:,}."] if doubtful else [])


def write(store: Store, export: Export, out: Path, wanted: EventFilter = EVERYONE) -> list[str]:
    searches = _search(store, export, wanted)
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
