"""Posture in a video, at a pace that a crowd cannot raise. Between readings, an upright track keeps its last.

Other readings are not repeated, because they vote on who is down.
"""

import io
import json
import math
import zipfile
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.people import People
from detector.posture.rules import is_likely
from workflows.detection.analysed_frames import PostureReading
from workflows.video.lying import Lying

READINGS_A_SECOND = 3
RESHAPED = 0.2  # Of a box's height. Whoever sits, falls or rises is read at once.
FORGET_S = 10.0
VOTES = ("lying", "unknown")
_SAVED = "postures.json"


class _Last(NamedTuple):
    xyxy: list[float]
    read_s: float
    seen_s: float
    posture: str
    facing: str
    doubted: Sequence[str] = ("", "")  # The last reading as it came, which counts once the next agrees.


class TrackPostures:
    """Goes with one tracker, by whose numbers it knows people. `state` is what `added_to` gave, or a tracker's own."""

    def __init__(self, state: bytes | None = None) -> None:
        self._time_s, known = 0.0, {}
        if state and (saved := zipfile.Path(io.BytesIO(state), _SAVED)).exists():
            self._time_s, known = json.loads(saved.read_bytes())
        self._known = {int(number): _Last(*last) for number, last in known.items()}
        self._lying: dict[int, Lying] = {}

    def added_to(self, tracker_state: bytes) -> bytes:
        """That is an archive, in which the tracker passes over what is not its own."""
        with zipfile.ZipFile(file := io.BytesIO(tracker_state), "a") as archive:
            archive.writestr(_SAVED, json.dumps([self._time_s, self._known]))
        return file.getvalue()

    def update(
        self,
        time_s: float,
        people: People,
        numbers: Sequence[int],
        read: Callable[[NDArray[np.float32]], list[tuple[str, str]]],
    ) -> list[PostureReading]:
        """A reading for each person who is worth one. Newcomers are `read`, then those who have waited longest."""
        known = self._known = {number: last for number, last in self._known.items() if time_s - last.seen_s < FORGET_S}
        likely, boxes = np.flatnonzero(is_likely(people.xyxy, people.score)).tolist(), people.xyxy.tolist()
        due = [row for row in likely if numbers[row] not in known or _is_reshaped(known[numbers[row]].xyxy, boxes[row])]
        moved = [row for row in likely if row not in due and known[numbers[row]].xyxy != boxes[row]]
        turns = math.floor(time_s * READINGS_A_SECOND + 0.5) - math.floor(self._time_s * READINGS_A_SECOND + 0.5)
        due += sorted(moved, key=lambda row: known[numbers[row]].read_s)[:turns]
        lying = self._lying = {number: self._lying.get(number) or Lying() for number in {*known, *numbers}}
        scores = people.score.tolist()
        doubts = [row for row in likely if row not in due and lying[numbers[row]].is_in_doubt(scores[row])]
        due += sorted(doubts, key=lambda row: known[numbers[row]].read_s)[:turns]
        for row, reading in zip(due, read(people.xyxy[due]) if due else [], strict=True):
            posture, facing = _steadied(known.get(numbers[row]), boxes[row], reading)
            known[numbers[row]] = _Last(boxes[row], time_s, time_s, posture, facing, reading)
        readings: list[PostureReading] = [(None, None)] * len(people)
        for row in likely:
            last = known[numbers[row]] = known[numbers[row]]._replace(seen_s=time_s)
            is_fresh = last.read_s == time_s
            readings[row] = last.posture if is_fresh or last.posture not in VOTES else None, last.facing
            lying[numbers[row]].see(time_s, boxes[row], scores[row], last.posture if is_fresh else None)
        self._time_s = time_s
        return readings


def _steadied(last: _Last | None, xyxy: Sequence[float], reading: tuple[str, str]) -> tuple[str, str]:
    """While a box keeps its height, it takes two readings in a row to change a posture or a facing."""
    if last is None or _is_reshaped(last.xyxy, xyxy):
        return reading
    posture, facing = (
        new if new == doubted or old in VOTES or new == "lying" else old
        for old, doubted, new in zip((last.posture, last.facing), last.doubted, reading, strict=True)
    )
    return posture, facing


def _is_reshaped(before: Sequence[float], now: Sequence[float]) -> bool:
    return abs((now[3] - now[1]) / (before[3] - before[1]) - 1) > RESHAPED
