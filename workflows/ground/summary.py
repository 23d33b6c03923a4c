"""What the map and the exports say about the people in them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields

from detector.ground.projection import Position
from storage.queries import ground, sources
from storage.queries.boxes import browse
from storage.queries.filters import Filter
from storage.queries.ground import MapBoxRow
from storage.store import Store

_FILTER_WORDS = {"min": "least", "max": "greatest", "score": "confidence"}


def of_positions(positions: Sequence[Position | None], spots: Sequence[int | None]) -> str:
    placed, distinct = sum(map(bool, spots)), len(set(spots) - {None})
    parts = {
        f"on the ground, at {distinct:,} {'spot' if distinct == 1 else 'spots'}": placed,
        "with only the camera's position": sum(bool(one and one.camera_only) for one in positions),
        "with no position": positions.count(None),
    }
    told = "; ".join(f"{count:,} {what}" for what, count in parts.items() if count)
    return f"{len(positions):,} {'sighting' if len(positions) == 1 else 'sightings'}: {told}." if told else "Nobody."


def reasons(positions: Sequence[Position | None]) -> list[str]:
    counts = Counter(one.camera_only for one in positions if one and one.camera_only)
    return [f"Camera's position for {count:,}: {reason}." for reason, count in counts.most_common()]


def of_review(store: Store, wanted: Filter, people: Sequence[MapBoxRow]) -> tuple[str, dict[str, str], str | None]:
    """A title; the models and the progress of review, by heading; and a warning if review is unfinished."""
    footage = Filter(wanted.collection, wanted.source)
    with store.db.read() as db:
        title = sources.collection_names(db).get(wanted.collection or 0, "all footage")
        names = {row.id: row.name for row in sources.list_sources(db, None)} if wanted.source else {}
        frames = Counter(browse.frame_states(db, footage))
        models = ground.models(db, footage, {row.run_id for row in people if row.run_id})
        confirmed, rejected, unsure, waiting = (
            browse.count_exactly(db, Filter(wanted.collection, wanted.source, verdict=state, leads=True))
            for state in ("confirmed", "rejected", "unsure", "waiting")
        )
    facts = {
        "Model": "; ".join(f"{name} (SHA-256 {sha256[:12]})" for name, sha256 in models) or "None",
        "Frames": f"{frames['complete']:,} of {frames.total():,} complete, {frames['partial']:,} partly judged, "
        f"{frames['untouched']:,} untouched",
        "Boxes": f"{confirmed:,} confirmed, {rejected:,} rejected, {unsure:,} unsure, {waiting:,} unjudged",
    }
    if narrowed := _narrowing(wanted):
        facts["Listed here"] = f"Only those with {narrowed}"
    doubts = {
        "Not every frame has been checked in full": frames["complete"] < frames.total(),
        "Unsure boxes are not listed": unsure,
    }
    warning = " ".join(f"{doubt}." for doubt, applies in doubts.items() if applies)
    title = names.get(wanted.source or 0, title)
    return f"People in {title}", facts, warning and f"{warning} There may be more people than these."


def _narrowing(wanted: Filter) -> str:
    told = []
    for field in fields(wanted):
        value = getattr(wanted, field.name)
        if value and value != "confirmed" and field.name not in ("collection", "source", "leads"):
            words = " ".join(_FILTER_WORDS.get(word, word) for word in field.name.split("_"))
            told.append(f"{words} {' or '.join(value) if isinstance(value, tuple) else value}")
    return ", ".join(told)
