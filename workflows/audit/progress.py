"""What an audit found, and what reviewers have made of it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection

from review_stats.audit.suspects import KINDS
from storage.queries.boxes.replay import STATE_AFTER
from storage.queries.labels import suspects
from storage.queries.labels.suspects import SuspectRow
from storage.store import Store
from workflows.exchange.merging import ACTION_PREFIX
from workflows.names import counted

Resolution = Literal["open", "fixed", "kept"]
NAMED_CAPTURES = 5


@dataclass(frozen=True)
class Counts:
    """Of one kind, capture or photo. `suspects` and `fixed` are by kind; a fixed suspect is an error found."""

    name: str
    suspects: dict[str, int]
    fixed: dict[str, int]
    open: int


@dataclass(frozen=True)
class Summary:
    """Captures and photos come worst first. `notes` say what the model could not check."""

    headline: str
    notes: list[str]
    kinds: list[Counts]
    captures: list[Counts]
    photos: list[Counts]


def stage(store: Store, collection_id: int) -> Literal["no labels", "not run", "outdated", "ready"]:
    with store.db.read() as db:
        if not (last := suspects.last_picture_id(db, collection_id)):
            return "no labels"
        if not (audit := suspects.audit_of(db, collection_id)):
            return "not run"
    return "outdated" if last > audit.last_picture_id else "ready"


def settled_boxes(db: Connection, collection_id: int) -> set[int]:
    """Those that a person has judged or moved. An import's word that a label is verified does not count."""
    return {
        box_id
        for box_id, entries in suspects.standing_verdicts(db, collection_id, ACTION_PREFIX).items()
        if any(entry.kind in (*STATE_AFTER, "move") for entry in entries)
    }


def _resolution(suspect: SuspectRow, settled: Collection[int]) -> Resolution:
    if suspect.box_id not in settled:
        return "open"
    if suspect.kind == "missing":
        return "fixed" if suspect.state == "confirmed" else "kept"
    return "fixed" if suspect.state == "rejected" or suspect.moved or suspect.loose else "kept"


def summary(store: Store, collection_id: int) -> Summary | None:
    with store.db.read() as db:
        if not (audit := suspects.audit_of(db, collection_id)):
            return None
        settled, found = settled_boxes(db, collection_id), suspects.listed(db, collection_id)
    facts = audit.facts
    headline = (
        f"{counted(len(found), 'suspect')} among {counted(facts['labels'], 'label')}"
        f" in {counted(facts['photos'], 'photo')}, checked with {facts['model']}."
    )
    by_kind = {counts.name: counts for counts in _grouped(found, settled, "kind", "kind")}
    kinds = [by_kind.get(kind, Counts(kind, {}, {}, 0)) for kind in KINDS]
    captures, photos = _grouped(found, settled, "capture", "capture"), _grouped(found, settled, "frame_id", "name")
    return Summary(headline, _notes(facts), kinds, captures, photos)


def _grouped(found: Sequence[SuspectRow], settled: Collection[int], by: str, named: str) -> list[Counts]:
    groups = defaultdict(list)
    for suspect in found:
        groups[getattr(suspect, by), getattr(suspect, named)].append((suspect.kind, _resolution(suspect, settled)))
    counts = [
        Counts(
            name,
            dict(Counter(kind for kind, _ in outcomes)),
            dict(Counter(kind for kind, outcome in outcomes if outcome == "fixed")),
            sum(outcome == "open" for _, outcome in outcomes),
        )
        for (_, name), outcomes in groups.items()
    ]
    return sorted(counts, key=lambda each: (-sum(each.fixed.values()), -sum(each.suspects.values()), each.name))


def _notes(facts: dict[str, Any]) -> list[str]:
    notes = []
    if facts["unseen"]:
        notes.append(
            f"The model cannot see {facts['unseen']:,} of the {counted(facts['labels'], 'label')}."
            " They were not checked, and are not called spurious."
        )
    sizes = [spot for spot in facts["blind_spots"] if spot["size"]]
    captures = sorted((spot for spot in facts["blind_spots"] if not spot["size"]), key=lambda spot: -spot["missed"])
    for spots, key, words in ((sizes, "size", "of these sizes"), (captures, "capture", "of these flights or days")):
        named = [f"{spot[key]} ({spot['missed']:,} of {spot['labels']:,})" for spot in spots]
        if key == "capture" and len(named) > NAMED_CAPTURES:
            named[NAMED_CAPTURES:] = [f"and {len(named) - NAMED_CAPTURES:,} more"]
        if named:
            notes.append(f"It misses most labels {words}: {', '.join(named)}.")
    if facts["photos_left_out"]:
        notes.append(f"Left out, as the model could not read them: {counted(facts['photos_left_out'], 'photo')}.")
    return notes
