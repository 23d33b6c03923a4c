"""Where the frames of some days and hours lie among all the frames, so that a query can pass the others by."""

from collections.abc import Iterator
from datetime import date, datetime, time

from sqlalchemy import Connection, func, select

from storage.queries.filters import Filter, IdSpan
from storage.schema import frames

# Each costs a look-up for every track.
MOST_SPANS = 8

_TAKEN = frames.c.taken_at


def id_spans(db: Connection, wanted: Filter) -> list[IdSpan]:
    """A few spans of ids, in order, that hold every frame taken in the wanted days and hours. They may hold others."""
    ends = func.min(frames.c.id + 0), func.max(frames.c.id + 0)
    found = [db.execute(select(*ends).where(_TAKEN.between(*window))).one() for window in _windows(db, wanted)]
    if not (spans := sorted((low, high) for low, high in found if low)):
        return []
    gaps, reached = [], spans[0][1]
    for low, high in spans:
        if low > reached + 1:
            gaps.append((reached, low))
        reached = max(reached, high)
    widest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[: MOST_SPANS - 1])
    edges = [spans[0][0], *(edge for gap in widest for edge in gap), reached]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _windows(db: Connection, wanted: Filter) -> Iterator[tuple[datetime, datetime]]:
    """The wanted hours of each wanted day that has any frame. The closing second is inside."""
    opens = (wanted.from_time or time.min).replace(microsecond=0, tzinfo=None)
    closes = (wanted.until_time or time.max).replace(microsecond=time.max.microsecond, tzinfo=None)
    hours = [(opens, closes)] if opens <= closes else [(time.min, closes), (opens, time.max)]
    ahead = datetime.combine(wanted.first_day or date.min, time.min) <= _TAKEN
    while (moment := db.scalar(select(func.min(_TAKEN)).where(ahead))) and (
        (day := moment.date()) <= (wanted.last_day or date.max)
    ):
        yield from ((datetime.combine(day, first), datetime.combine(day, last)) for first, last in hours)
        ahead = datetime.combine(day, time.max) < _TAKEN
