"""Boil one period of a recording down to spells. Events, counts and the heat map need nothing else.

A spell is a person's unbroken run of sightings with one verdict, in the same zones. It does not depend on the
confidence slider, so it can be stored.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from detector.people import POSTURES
from storage.queries.summaries import PERIOD_S
from storage.queries.video import presence
from storage.queries.video.presence import PRESENT_STATES
from storage.schema.rows import RecordingRow
from workflows.video import lying, zones

Table = NDArray[np.void]

WAITING, UNSURE, CONFIRMED = map(PRESENT_STATES.index, ("waiting", "unsure", "confirmed"))
# A visit outlasts a step over the line this short, and a time unseen this long.
OUTSIDE_S = 2
UNSEEN_S = 30
# The longest that someone counts as present after their last sighting. Live, empty frames are not stored.
HELD_S, HELD_LIVE_S = 1.0, 0.25
LEAD_IN_S = 15  # Of the period before, to see someone fall just as this one begins.
UNREAD = -1
GRID = 64  # The heat map's cells, across and down.

# Stored as they are: a change to these needs a migration that empties `presence_summaries`.
# `track` is negative for a box with none. `zones` has a bit for each watched zone. `to_s` is the last sighting, and
# `until_s` the next analysed moment. Unless `pictured`, the boxes show the person at another time, or are 0.
SPELL = np.dtype(
    [
        *((name, "<i8") for name in ("track", "zones", "first_box", "best_box")),
        *((name, "<f8") for name in ("from_s", "to_s", "until_s")),
        *((name, "<f4") for name in ("score", "mean_score", "lying_s")),
        ("state", "u1"),
        ("pictured", "?"),
    ]
)
# A cell that a person's feet were in, once for each person.
FOOTFALL = np.dtype([("spell", "<u4"), ("cell", "<u2")])
# Whether frames are complete, from this time on.
PROGRESS = np.dtype([("time_s", "<f8"), ("complete", "?")])

_SIGHTING = np.dtype(
    [
        *(("time_s", "f8"), ("track", "i8"), ("box", "i8"), ("state", "u1"), ("score", "f4"), ("posture", "i1")),
        *((name, "f4") for name in ("x1", "y1", "x2", "y2")),
        ("pictured", "?"),
    ]
)


class Summary(NamedTuple):
    spells: Table
    footfalls: Table
    progress: Table

    def to_bytes(self) -> bytes:
        return np.array([len(table) for table in self], "<u4").tobytes() + b"".join(table.tobytes() for table in self)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        tables, offset = [], 12
        for kind, count in zip((SPELL, FOOTFALL, PROGRESS), np.frombuffer(content, "<u4", 3).tolist(), strict=True):
            tables.append(np.frombuffer(content, kind, count, offset))
            offset += count * kind.itemsize
        return cls(*tables)


class Summariser:
    """For one recording, within one transaction."""

    def __init__(self, db: Connection, recording: RecordingRow, drawn: Sequence[zones.Zone]) -> None:
        self._db, self._source_id, self._drawn = db, recording.id, drawn
        self._size_wh = recording.width, recording.height
        self._unpictured = presence.UnpicturedReader(db, recording.id) if recording.kind == "live" else None

    def summary(self, period: int) -> Summary:
        from_s, to_s = period * PERIOD_S, (period + 1) * PERIOD_S
        frames = np.fromiter(map(tuple, presence.progress(self._db, self._source_id, from_s, to_s)), PROGRESS)
        seen, trimmed_s = self._sightings(from_s - LEAD_IN_S, to_s)
        lying_s, own = _lying_s(seen), seen["time_s"] >= from_s
        seen, lying_s, progress = seen[own], lying_s[own], frames[changes(frames["complete"])]
        if not len(seen):
            return Summary(np.zeros(0, SPELL), np.zeros(0, FOOTFALL), progress)

        time_s, xyxy = seen["time_s"], _corners(seen)
        watched = [zone for zone in self._drawn if zone.watched]
        bits = [zone.holds(xyxy, self._size_wh).astype(np.int64) << bit for bit, zone in enumerate(watched)]
        inside = np.sum(bits, axis=0) if watched else np.ones(len(seen), np.int64)
        framed_s, step_s = np.union1d(frames["time_s"], trimmed_s), np.diff(time_s, prepend=0)
        missed = framed_s.searchsorted(time_s) > np.roll(framed_s.searchsorted(time_s, "right"), 1)
        broken = changes(seen["track"]) | missed | (step_s > UNSEEN_S)
        begins = broken | changes(seen["state"]) | changes(inside)
        first, spell_of = np.flatnonzero(begins), begins.cumsum() - 1
        last = np.append(first[1:], len(seen)) - 1

        moments_s, held_s = np.append(np.union1d(framed_s, time_s), to_s), HELD_LIVE_S if self._unpictured else HELD_S
        until_s = np.minimum(moments_s[moments_s.searchsorted(time_s[last], "right")], time_s[last] + held_s)
        goes_on = np.flatnonzero(~broken[first])
        until_s[goes_on - 1] = time_s[first[goes_on]]
        columns: dict[str, Any] = {
            "track": seen["track"][first],
            "zones": inside[first],
            "first_box": seen["box"][np.lexsort((~seen["pictured"], spell_of))[first]],
            "best_box": seen["box"][np.lexsort((-seen["score"], ~seen["pictured"], spell_of))[first]],
            "from_s": time_s[first],
            "to_s": time_s[last],
            "until_s": until_s,
            "score": np.maximum.reduceat(seen["score"], first),
            "mean_score": np.bincount(spell_of, seen["score"]) / (last - first + 1),
            "lying_s": np.add.reduceat(lying_s, first),
            "state": seen["state"][first],
            "pictured": np.logical_or.reduceat(seen["pictured"], first),
        }
        return Summary(_table(SPELL, columns), self._footfalls(seen, spell_of), progress)

    def _sightings(self, from_s: float, to_s: float) -> tuple[Table, list[float]]:
        """By track and time, one for each of both. Also the times of the frames that were trimmed."""
        pictured = ((*row, True) for row in presence.sightings(self._db, self._source_id, from_s, to_s, POSTURES))
        seen = np.fromiter(pictured, _SIGHTING)
        others = self._unpictured.between(from_s, to_s) if self._unpictured else []
        if others:
            left_out = zones.left_out(self._drawn, np.array([each.xyxy for each in others]), self._size_wh)
            rows = [
                (time_s, track, lead_id, PRESENT_STATES.index(state), score, UNREAD, *xyxy, False)
                for (time_s, track, state, score, xyxy, _, lead_id), out in zip(others, left_out, strict=True)
                if not out or state != "waiting"
            ]
            seen = np.concatenate([seen, np.array(rows, _SIGHTING)])
        seen = seen[np.lexsort((-seen["score"], -seen["state"].astype(int), seen["time_s"], seen["track"]))]
        return seen[changes(seen["track"]) | changes(seen["time_s"])], [each.time_s for each in others if each.trimmed]

    def _footfalls(self, seen: Table, spell_of: NDArray[np.intp]) -> Table:
        feet = np.column_stack([(seen["x1"] + seen["x2"]) / 2, seen["y2"]]) / self._size_wh
        cell = (feet * GRID).astype(int).clip(0, GRID - 1) @ (1, GRID)
        person = (changes(seen["track"]) | changes(seen["state"])).cumsum()
        rows = np.unique(person * GRID**2 + cell, return_index=True)[1]
        return _table(FOOTFALL, {"spell": spell_of[rows], "cell": cell[rows]})


def changes(column: NDArray[Any]) -> NDArray[np.bool_]:
    """Where a value differs from the one before. The first always does."""
    return np.concatenate([np.ones(min(len(column), 1), bool), column[1:] != column[:-1]])


def _table(kind: np.dtype[np.void], columns: dict[str, Any]) -> Table:
    return np.asarray(np.rec.fromarrays([columns[name] for name in kind.names or ()], kind))


def _corners(seen: Table) -> NDArray[np.float32]:
    return np.column_stack([seen[name] for name in ("x1", "y1", "x2", "y2")])


def _lying_s(seen: Table) -> NDArray[np.float64]:
    """For each sighting, the time since the one before, if its person was lying then."""
    seconds = np.zeros(len(seen))
    is_wide = seen["x2"] - seen["x1"] >= lying.WIDE * (seen["y2"] - seen["y1"])
    for track in np.unique(seen["track"][is_wide | (seen["posture"] == POSTURES.index("lying"))]):
        rows = slice(*seen["track"].searchsorted([track, track + 1]))
        own, person = seen[rows], lying.Lying()
        postures = [None if code == UNREAD else POSTURES[code] for code in own["posture"].tolist()]
        scores = np.where(own["state"] == CONFIRMED, 1, own["score"]).tolist()
        rests = list(map(person.see, own["time_s"].tolist(), _corners(own).tolist(), scores, postures))
        is_lying = [rest is before and rest.lying_s > 0 for before, rest in zip([None, *rests], rests, strict=False)]
        seconds[rows] = np.diff(own["time_s"], prepend=0) * is_lying
    return seconds
