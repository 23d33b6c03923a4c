"""A data set in memory, whatever its format. Boxes are xyxy in pixels of the upright, full-size picture."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from base.errors import UserError
from models.classes import names_a_person

Box = tuple[float, float, float, float]
SizeWh = tuple[int, int]
# By format: the fields that only that format has, as plain JSON, for its writer to put back.
Extra = dict[str, Any]

_REGION_CLASS = re.compile(r"__ignore__|ignored?([ _-]?(region|area)s?)?|do ?n.?t[ _-]?care", re.IGNORECASE)
# MOT's classes on which a person found is neither right nor wrong.
PERSON_LIKE = ("distractor", "reflection", "crowd")


class DatasetError(UserError):
    """Nothing could be read, or written."""


def names_a_region(name: str) -> bool:
    """Formats that have no ignore flag spend a class on it."""
    return bool(_REGION_CLASS.fullmatch(name))


@dataclass(frozen=True)
class Label:
    """`ignore` counts neither for nor against a model. An `uncertain` label is ignored too, and may be one person."""

    xyxy: Box
    name: str
    ignore: bool = False
    uncertain: bool = False
    track: int | None = None
    polygons: list[list[float]] = field(default_factory=list)  # Each is x, y, x, y, ...
    attributes: dict[str, Any] = field(default_factory=dict)
    extra: Extra = field(default_factory=dict)
    columns: dict[str, object] = field(default_factory=dict)  # For spreadsheets only.

    def concerns(self, people: Collection[str]) -> bool:
        """Whether this is a person, or a region where people are ignored. A crowd of cars is neither."""
        return self.name in people or names_a_region(self.name) or (self.ignore and self.name in PERSON_LIKE)


@dataclass
class DatasetPicture:
    """A photo, or frame `frame_index` (from 0) of a sequence, where `path` may be a video with `time_s` in it.

    `complete` is false where the labels may leave someone out: they are missing, or a row could not be read.
    """

    path: Path
    name: str
    size_wh: SizeWh
    labels: list[Label] = field(default_factory=list)
    complete: bool = True
    capture: str = ""
    split: str = ""
    frame_index: int | None = None
    time_s: float | None = None
    extra: Extra = field(default_factory=dict)
    columns: dict[str, object] = field(default_factory=dict)  # For spreadsheets only.


@dataclass(frozen=True)
class Problem:
    file: str
    cause: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}" if self.line else f"{self.file}: {self.cause}"


@dataclass
class Dataset:
    """`classes` are in the set's own order, keyed by COCO id: YOLO's class 0 is 1 here.

    A problem is something that was not read. A note is something that was read, by a rule that the user should know.
    """

    format: str
    pictures: list[DatasetPicture] = field(default_factory=list)
    classes: dict[int, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    extra: Extra = field(default_factory=dict)
    name: str = ""

    def counts(self) -> dict[str, int]:
        """Labels of each class, without ignore regions."""
        found = Counter(label.name for picture in self.pictures for label in picture.labels if not label.ignore)
        return {name: found[name] for name in self.classes.values() if not names_a_region(name)}

    def likely_people(self) -> list[str]:
        return [name for name in dict.fromkeys(self.classes.values()) if names_a_person(name)]


def clipped(xyxy: Box, size_wh: SizeWh) -> Box | None:
    """The part of a box that is in the picture, if any."""
    x1, y1, x2, y2 = max(xyxy[0], 0), max(xyxy[1], 0), min(xyxy[2], size_wh[0]), min(xyxy[3], size_wh[1])
    return (float(x1), float(y1), float(x2), float(y2)) if min(x2 - x1, y2 - y1) >= 0.01 else None


def bounds(polygons: list[list[float]]) -> Box:
    xs, ys = ([value for polygon in polygons for value in polygon[start::2]] for start in (0, 1))
    return min(xs), min(ys), max(xs), max(ys)
