"""One confirmed person, as the map formats and the report tell of them."""

import re
from dataclasses import dataclass
from datetime import datetime

from mgrs import MGRS

from detector.ground.projection import Position

# File names may hold these, and XML and UTF-8 may not.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# With no band, it is near a pole, where UTM ends.
_MGRS = re.compile(r"(\d\d)?([A-Z])([A-Z]{2})(\d{5})(\d{5})")


@dataclass(frozen=True)
class View:
    """A person's box in one picture. `frame` is the caller's key to its pixels."""

    source: str
    xyxy: tuple[float, float, float, float]
    frame: int = 0


@dataclass(frozen=True)
class Sighting:
    """The first of the `views` gives the position, or else `unplaced` says why there is none.

    `taken_at` has no time zone, and `clock` says where it comes from. `time_s` counts from a video's first frame.
    """

    number: int
    views: tuple[View, ...]
    position: Position | None = None
    spot: int | None = None
    taken_at: datetime | None = None
    clock: str = "camera's clock"
    time_s: float | None = None
    reviewer: str | None = None
    disputed: bool = False
    model: str | None = None
    score: float | None = None
    posture: str = "unknown"
    unplaced: str | None = None
    note: str | None = None
    priority: str = "normal"

    @property
    def title(self) -> str:
        """Says when a point is only the camera's, since many devices show nothing but a name."""
        is_camera = self.position and self.position.camera_only
        return f"Camera position for person {self.number}" if is_camera else f"Person {self.number}"

    def facts(self) -> dict[str, str]:
        """What a reader is told, by heading."""
        sources = ", ".join(view.source for view in self.views)
        facts = {
            "Priority": None if self.priority == "normal" else self.priority,
            "Note": self.note,
            "Position": str(self.position or (f"None: {self.unplaced}" if self.unplaced else "Not recorded")),
            **grid_references(self.position),
            "Spot": self.spot and str(self.spot),
            "Time": f"{self.taken_at:%Y-%m-%d %H:%M:%S}, {self.clock}" if self.taken_at else "Not recorded",
            "Source": sources if self.time_s is None else f"{sources} at {self.time_s:.2f} s",
            "Posture": None if self.posture == "unknown" else self.posture,
            "Found by": self.model and (self.model if self.score is None else f"{self.model}, {self.score:.2f}"),
            "Reviewer": self.reviewer,
            "Disputed": "Another reviewer disagrees" if self.disputed else None,
        }
        return {heading: writable(text) for heading, text in facts.items() if text}


def grid_references(position: Position | None) -> dict[str, str]:
    """MGRS and UTM, to a metre, by name. None for a camera's position, which nobody should be sent to."""
    if not position or position.camera_only:
        return {}
    reference = (converter := MGRS()).toMGRS(position.latitude, position.longitude)
    if not (parts := _MGRS.search(reference)):
        return {}
    zone, band, square, east, north = parts.groups("")
    found = {"MGRS": f"{zone.lstrip('0')}{band} {square} {east} {north}"}
    if zone:
        _, _, easting, northing = converter.MGRSToUTM(reference)
        found["UTM"] = f"{int(zone)}{band} {easting:.0f} E {northing:.0f} N"
    return found


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)
