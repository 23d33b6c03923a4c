"""The sightings between stored frames that a visit's start and end depend on."""

from collections.abc import Sequence
from dataclasses import dataclass

from detector.people import People
from storage.schema import CORNERS
from workflows.video.spells import OUTSIDE_S, UNSEEN_S
from workflows.video.zones import Zone

TrailPoint = dict[str, float]


@dataclass
class _Latest:
    point: TrailPoint
    zones: list[bool]
    stored: bool


class Trail:
    """Holds each track's latest position, and those on both sides of a zone's edge, until they are taken."""

    def __init__(self, size_wh: tuple[int, int]) -> None:
        self._size_wh = size_wh
        self._latest: dict[int, _Latest] = {}
        self._due: list[TrailPoint] = []

    def see(
        self, time_s: float, tracks: Sequence[int | None], people: People, drawn: Sequence[Zone], pictured: bool
    ) -> None:
        """`pictured` says that this frame is stored. Someone who is in no stored frame yet has no track."""
        holds = [zone.holds(people.xyxy, self._size_wh).tolist() for zone in drawn]
        for track, xyxy, score, *zones in zip(tracks, people.xyxy.tolist(), people.score.tolist(), *holds, strict=True):
            if track is None:
                continue
            point = dict(zip(CORNERS, xyxy, strict=True), time_s=time_s, track=track, score=score)
            before, now = self._latest.get(track), _Latest(point, zones, pictured)
            if not before or before.zones != zones or time_s - before.point["time_s"] > OUTSIDE_S:
                self._store(*filter(None, [before, now]))
            self._latest[track] = now

    def take(self, time_s: float) -> list[TrailPoint]:
        self._store(*self._latest.values())
        self._latest = {key: each for key, each in self._latest.items() if time_s - each.point["time_s"] < UNSEEN_S}
        due, self._due = self._due, []
        return due

    def _store(self, *seen: _Latest) -> None:
        for each in seen:
            if not each.stored:
                self._due.append(each.point)
                each.stored = True
