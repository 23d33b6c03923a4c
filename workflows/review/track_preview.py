"""Which boxes of a track its card plays: a few from its start, its best moment and its end."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from sqlalchemy import Connection

from storage.queries.boxes import tracks
from storage.queries.boxes.tracks import PreviewBoxRow
from storage.schema.rows import BoxRow

BURST = 5
APART_S = 0.15
LOOKED_AT = 5 * BURST


class _Timed(Protocol):
    @property
    def time_s(self) -> float | None: ...


_Box = TypeVar("_Box", bound=_Timed)


def boxes_to_play(db: Connection, lead: BoxRow) -> list[PreviewBoxRow]:
    """One verdict covers them all, so the ends show whether the track has changed person on the way."""
    chosen = {box.id: box for boxes in tracks.for_preview(db, lead, LOOKED_AT) for box in spaced(boxes)[:BURST]}
    return sorted(chosen.values(), key=lambda box: box.frame_id)


def spaced(boxes: Sequence[_Box]) -> list[_Box]:
    kept = list(boxes[:1])
    for box in boxes[1:]:
        if box.time_s is None or kept[-1].time_s is None or abs(box.time_s - kept[-1].time_s) >= APART_S:
            kept.append(box)
    return kept
