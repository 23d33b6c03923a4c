"""What a list of verdicts adds up to. Entries are rows of the verdicts table, oldest first."""

from collections.abc import Mapping, Sequence
from typing import Any

from storage.schema import CORNERS
from storage.schema.rows import VerdictRow

STATE_AFTER = {
    "confirm": "confirmed",
    "loose": "confirmed",
    "add": "confirmed",
    "reject": "rejected",
    "unsure": "unsure",
}


def standing(entries: Sequence[VerdictRow]) -> list[VerdictRow]:
    """The entries that have not been undone. Undoing an undo brings its entry back."""
    undone: set[str] = set()
    kept = []
    for entry in reversed(entries):
        if entry.action_id in undone:
            continue
        if entry.kind == "undo":
            undone.add(entry.value)
        else:
            kept.append(entry)
    return kept[::-1]


def box_after(start: Mapping[str, Any], entries: Sequence[VerdictRow]) -> dict[str, Any]:
    """Play verdicts over a box's first corners, state, track, posture and facing. The latest opinion decides."""
    box = {**start, "loose": False}
    opinions = {}
    for entry in standing(entries):
        if entry.kind in STATE_AFTER:
            box["state"] = opinions[entry.reviewer] = STATE_AFTER[entry.kind]
            box["loose"] = entry.kind == "loose"
        if entry.kind in ("add", "move"):
            box.update({corner: getattr(entry, corner) for corner in CORNERS}, loose=False)
        # A box drawn on a photo has no track of its own, and keeps the one that it was grouped into.
        if entry.kind == "track" or (entry.kind == "add" and entry.track):
            box["track"] = entry.track
        if entry.kind in ("posture", "facing"):
            box[entry.kind] = entry.value
    box["disputed"] = len(set(opinions.values())) > 1
    return box
