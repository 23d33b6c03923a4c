"""Which boxes of a track its card plays: a few from its start, its best moment and its end."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from sqlalchemy import Connection

from storage.queries.boxes import tracks
from storage.queries.boxes.tracks import PreviewBoxRow
from storage.schema.rows import BoxRow, FootageBoxRow

BURST = 5
APART_S = 0.15
EDGE_PX = 2
LOOKED_AT = 5 * BURST


class _Timed(Protocol):
    @property
    def time_s(self) -> float | None: ...


_Box = TypeVar("_Box", bound=_Timed)


def boxes_to_play(db: Connection, lead: BoxRow) -> list[PreviewBoxRow]:
    """One verdict covers them all, so the ends show whether the track has changed person on the way."""
    chosen = {box.id: box for boxes in tracks.for_preview(db, lead, LOOKED_AT) for box in spaced(boxes)[:BURST]}
    return sorted(chosen.values(), key=lambda box: box.frame_id)


def clearest(boxes: Sequence[PreviewBoxRow], lead: FootageBoxRow) -> list[PreviewBoxRow]:
    """Without those that show part of the person, being faint or cut by the edge, unless too few would be left."""
    clear = [box for box in boxes if box.score >= lead.score / 2]
    whole = [box for box in clear if min(box.x1, box.y1, lead.width - box.x2, lead.height - box.y2) > EDGE_PX]
    return next((some for some in (whole, clear) if len(some) >= BURST), list(boxes))


def seconds_of(boxes: Sequence[PreviewBoxRow]) -> float:
    times = [box.taken_at for box in boxes]
    return (max(times) - min(times)).total_seconds() if times else 0


def boxes_at_end(db: Connection, box: FootageBoxRow, later: bool) -> list[PreviewBoxRow]:
    """The seconds from this box on, or up to it, in time order."""
    chosen = spaced(tracks.beside(db, box, later, 3 * LOOKED_AT))[: 3 * BURST]
    return chosen if later else chosen[::-1]


def spaced(boxes: Sequence[_Box]) -> list[_Box]:
    kept = list(boxes[:1])
    for box in boxes[1:]:
        if box.time_s is None or kept[-1].time_s is None or abs(box.time_s - kept[-1].time_s) >= APART_S:
            kept.append(box)
    return kept
