"""What the map and the exports say about the people in them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from detector.ground.brief.sighting import Sighting
from detector.ground.coverage import Coverage
from detector.ground.projection import SMALLEST_PERSON_PX, Position
from storage.queries import ground, sources
from storage.queries.boxes import browse
from storage.queries.filters import Filter
from storage.queries.ground import MapBoxRow
from storage.store import Store
from workflows.ground.placing import Placer
from workflows.names import counted
from workflows.review import outlook, overview

_FILTER_WORDS = {"min": "least", "max": "greatest", "score": "confidence"}


def of_positions(positions: Sequence[Position | None], spots: Sequence[int | None], unconfirmed: int = 0) -> str:
    placed, distinct = sum(map(bool, spots)), len(set(spots) - {None})
    parts = {
        "on the ground" + (f", at {counted(distinct, 'spot')}" if distinct < placed else ""): placed,
        "with only the camera's position": sum(bool(one and one.camera_only) for one in positions),
        "with no position": sum(one is None for one in positions),
    }
    told = "; ".join(f"{count:,} {what}" for what, count in parts.items() if count)
    who = counted(len(positions) - unconfirmed, "person", "people")
    return f"{who}{f' and {unconfirmed:,} unconfirmed' if unconfirmed else ''}: {told}." if told else "Nobody."


def reasons(people: Sequence[Sighting]) -> list[str]:
    cameras = Counter(one.position.camera_only for one in people if one.position and one.position.camera_only)
    unplaced = Counter(one.unplaced for one in people if one.unplaced)
    return [
        f"{what} for {count:,}: {reason}."
        for what, counts in (("Camera's position", cameras), ("No position", unplaced))
        for reason, count in counts.most_common()
    ]


def of_checks(photos: Sequence[Mapping[str, Any] | None]) -> list[str]:
    """What the overlap showed of these photos, each as `stored_positions.drawing` gives it."""
    placed = [photo for photo in photos if photo]
    checked = [photo["corrected"] for photo in placed if "corrected" in photo]
    corrected = Counter(tag for tags in checked for tag in tags)
    lines = [f"{counted(len(checked), 'photo')} checked against their overlap."] if checked else []
    if corrected:
        lines.append(f"Corrected: {', '.join(f'the {tag} of {count:,}' for tag, count in corrected.most_common())}.")
    if unchecked := sum(bool(photo["outline"]) for photo in placed) - len(checked):
        lines.append(f"{counted(unchecked, 'photo')} unchecked: no other photo confirms the heading and height.")
    if placed and len(placed) < len(photos):
        lines.append(f"No position for {len(photos) - len(placed):,} of {len(photos):,} photos.")
    return lines


def of_ground(placer: Placer, people: Sequence[MapBoxRow], found: Mapping[int, Position]) -> list[str]:
    """What the positions take the ground to be."""
    placed = [(found[row.id], *placer.ground(row)) for row in people if row.id in found and found[row.id].radius_m]
    lines = ["The terrain model is used wherever it reaches."] if any(terrain for _, _, terrain in placed) else []
    if offsets := sorted({offset_m for one, offset_m, terrain in placed if not one.checked and not terrain}):
        metres = " or ".join(f"{each:+g} m" for each in offsets)
        lines.append(f"Where unchecked, the ground is taken as level, at {metres} from the take-off point.")
        lines += filter(None, [placer.offset_origin()])
    return lines


def of_coverage(covered: Coverage | None) -> dict[str, str]:
    """By heading."""
    if not covered:
        return {}
    whole_m2, gaps_m2 = covered.photographed.area, sum(gap.area for gap in covered.gaps)
    facts = {"Photographed": _area(whole_m2)}
    if (small_m2 := whole_m2 - covered.searchable.area) >= 1:
        facts["Too far"] = f"{_area(small_m2)} of that, where a person would be under {SMALLEST_PERSON_PX} px long"
    facts["Reviewed"] = f"{_area(covered.reviewed.area)}, in photos that are complete"
    return facts | {"Gaps": f"{len(covered.gaps):,}, of {_area(gaps_m2)} in all" if covered.gaps else "None"}


def _area(square_m: float) -> str:
    return f"{square_m / 10_000:,.1f} ha" if square_m >= 10_000 else f"{square_m:,.0f} m²"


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
        passed_over = waiting - browse.count_exactly(db, outlook.waiting_in(footage))
    checked = overview.thoroughness(store, footage)
    facts = {
        "Model": "; ".join(f"{name} (SHA-256 {sha256[:12]})" for name, sha256 in models) or "None",
        "Frames": f"{frames['complete']:,} of {frames.total():,} complete, {frames['partial']:,} partly judged, "
        f"{frames['untouched']:,} untouched",
        "Finds": f"{confirmed:,} confirmed, {rejected:,} rejected, {unsure:,} unsure, {waiting:,} unjudged",
        "Checked in full": checked.swept,
        "Still missed": f"{checked.among_boxes} {checked.spot_check}",
    }
    if passed_over:
        facts["Finds"] += f" ({passed_over:,} of them in complete frames)"
    if narrowed := _narrowing(wanted):
        facts["Listed here"] = f"Only those with {narrowed}"
    doubts = {
        "Not every frame has been checked in full": not checked.all_swept,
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
