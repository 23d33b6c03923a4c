"""Which boxes of a track its card plays: a few from its start, its best moment and its end."""

from collections.abc import Sequence

from sqlalchemy import Connection

from storage.queries.boxes import tracks
from storage.queries.boxes.tracks import PreviewBoxRow
from storage.schema.rows import BoxRow

BURST = 5
APART_S = 0.15


def boxes_to_play(db: Connection, lead: BoxRow) -> list[PreviewBoxRow]:
    """One verdict covers them all, so the ends show whether the track has changed person on the way."""
    chosen = {box.id: box for boxes in tracks.for_preview(db, lead, 5 * BURST) for box in _spaced(boxes)[:BURST]}
    return sorted(chosen.values(), key=lambda box: box.frame_id)


def _spaced(boxes: Sequence[PreviewBoxRow]) -> list[PreviewBoxRow]:
    kept = list(boxes[:1])
    for box in boxes[1:]:
        if box.time_s is None or kept[-1].time_s is None or abs(box.time_s - kept[-1].time_s) >= APART_S:
            kept.append(box)
    return kept
