"""What is known of the people in view: who has entered a zone, and whether a frame is worth storing."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from detector.boxes import area, intersection, iou
from detector.people import People
from workflows.detection.analysed_frames import PostureReading
from workflows.live.cap import LIKELY_SCORE
from workflows.video.lying import Lying
from workflows.video.zones import Zone, watched

MOVING_EVERY_S = 0.5
STILL_EVERY_S = 10.0  # Short enough for the event list to see one visit.
EMPTY_EVERY_S = 300.0
BETTER_BY = 0.15
MOVED_IOU = 0.7
FORGET_S = 60.0
OUTSIDE_S = 2.0  # Someone on a zone's edge, who steps out for less than this, does not enter again.
MOST_ENTRIES = 100
ON_PERSON = 0.3  # Of the smaller box.
JUST_S = 1.0

_serials = itertools.count(1)


@dataclass
class ZoneEntry:
    """One person's entry into a watched zone. `score` and `size` are their greatest while in it.

    It is an alert from `raised_at`, in the words of `text`. Someone who goes `down` is an entry into no zone.
    """

    zone: str
    at: float
    score: float = 0
    size: float = 0
    outside_since: float = math.inf
    text: str = ""
    raised_at: float = math.inf
    down: bool = False
    serial: int = field(default_factory=lambda: next(_serials))


@dataclass
class Person:
    track: int | None = None
    state: str = "waiting"
    seen_at: float = 0
    reading: PostureReading = (None, None)
    read_at: float = -math.inf
    stored_at: float = -math.inf
    stored_score: float = 0
    stored_xyxy: NDArray[np.float32] | None = None
    entries: dict[str, ZoneEntry] = field(default_factory=dict)
    lying: Lying = field(default_factory=Lying)
    down: ZoneEntry | None = None
    met_at: float = 0
    xyxy: NDArray[np.float32] = field(default_factory=lambda: np.zeros(4, np.float32))
    best: float = 0
    part_of: "Person | None" = None  # They share their entries, so that one person raises one alert.

    def is_on(self, other: "Person") -> bool:
        both = np.stack([self.xyxy, other.xyxy])
        return bool(intersection(*both).item() > ON_PERSON * area(both).min())

    def may_hold(self, newcomer: "Person") -> bool:
        """Someone who has only just come in may be no more than a faint head so far. A faint post holds nobody."""
        at = newcomer.met_at
        is_clear = self.best > 0.8 * newcomer.best or at - self.met_at < JUST_S
        return at - self.seen_at < JUST_S and self.state != "rejected" and is_clear and newcomer.is_on(self)


class Crowd:
    """Goes with one tracker, by whose numbers it knows people."""

    def __init__(self) -> None:
        self.known: dict[int, Person] = {}
        self._stored_at = -math.inf

    def meet(self, at: float, numbers: Sequence[int], people: People) -> list[Person]:
        """A newcomer who appears on someone is taken for a part of them, until the two are seen apart."""
        self.known = {number: person for number, person in self.known.items() if at - person.seen_at < FORGET_S}
        present = [self.known.setdefault(number, Person(met_at=at)) for number in numbers]
        for person, xyxy, score in zip(present, people.xyxy, people.score.tolist(), strict=True):
            person.seen_at, person.xyxy, person.best = at, xyxy, max(person.best, score)
        for person in present:
            if person.met_at == at:
                hosts = (each for each in self.known.values() if (each.met_at, -each.best) < (at, -person.best))
                if host := max((each for each in hosts if each.may_hold(person)), key=lambda h: h.best, default=None):
                    person.part_of, person.entries = host, host.entries
            elif person.part_of and person.part_of.seen_at == at and not person.is_on(person.part_of):
                person.part_of, person.entries = None, {}
        return present

    def wants_stored(self, at: float, present: Sequence[Person], people: People) -> bool:
        """A likely person's first frame always is. Faint newcomers wait for the next regular one."""
        since_s = at - self._stored_at
        for person, xyxy, score in zip(present, people.xyxy, people.score.tolist(), strict=True):
            is_new, is_likely = person.stored_xyxy is None, max(score, person.stored_score) >= LIKELY_SCORE
            # A judged track's new frames are judged too, and so beyond the cap.
            waiting = person.state == "waiting"
            if score >= LIKELY_SCORE and waiting and person.stored_score < max(LIKELY_SCORE, score - BETTER_BY):
                return True
            moved = person.stored_xyxy is not None and iou(xyxy, person.stored_xyxy).item() < MOVED_IOU
            if since_s >= MOVING_EVERY_S and (is_new or (is_likely and waiting and moved)):
                return True
            if is_likely and at - person.stored_at >= STILL_EVERY_S:
                return True
        return since_s >= EMPTY_EVERY_S

    def note_stored(self, at: float, present: Sequence[Person], people: People, tracks: Sequence[int]) -> None:
        self._stored_at = at
        for person, xyxy, score, track in zip(present, people.xyxy, people.score.tolist(), tracks, strict=True):
            person.track, person.stored_at, person.stored_xyxy = track, at, xyxy
            person.stored_score = max(person.stored_score, score)


def entries(
    at: float, present: Sequence[Person], people: People, drawn: Sequence[Zone], size_wh: tuple[int, int]
) -> list[ZoneEntry]:
    """The entries that become alerts with this frame. Earlier ones are brought up to date."""
    begun = []
    for zone in watched(drawn):
        rows = zip(present, zone.holds(people.xyxy, size_wh), people.score.tolist(), people.size.tolist(), strict=True)
        for person, inside, score, size in rows:
            entry = person.entries.get(zone.name)
            if not inside:
                if entry:
                    entry.outside_since = min(entry.outside_since, at)
                continue
            if entry is None or at - entry.outside_since > OUTSIDE_S:
                entry = person.entries[zone.name] = ZoneEntry(zone.name, at)
            if entry.raised_at > at and at - entry.at >= zone.stay_s:
                stayed = f"has been in {zone.name} for {at - entry.at:.0f} s"
                entry.raised_at, entry.text = at, f"someone {stayed if zone.stay_s else f'entered {zone.name}'}"
                begun.append(entry)
            entry.score, entry.size, entry.outside_since = max(entry.score, score), max(entry.size, size), math.inf
    return begun
