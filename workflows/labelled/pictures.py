"""The one type for pictures in which every person is labelled, to train on or to score on."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from training.examples import Example
from workflows.names import counted

PARTS = ("train", "val", "test")
T = TypeVar("T")


@dataclass(frozen=True)
class LabelledPicture:
    """A stored frame, or else a picture in the file at `path`. `key` names its content, and is slow for a file."""

    example: Example
    key: Callable[[], str]
    part: str
    in_video: bool = False
    frame_id: int | None = None
    path: Path | None = None


@dataclass(frozen=True)
class PartSize:
    frames: int
    people: int


@dataclass
class LabelledSet:
    """`problems` are the files that could not be read. `thinned` counts the video frames left out as too alike."""

    name: str
    pictures: list[LabelledPicture]
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    thinned: int = 0

    @property
    def people(self) -> int:
        return _people(self.pictures)

    def part(self, name: str) -> list[LabelledPicture]:
        return [one for one in self.pictures if one.part == name]

    def sizes(self) -> dict[str, PartSize]:
        return {name: PartSize(len(self.part(name)), _people(self.part(name))) for name in PARTS}

    def keep_apart(self, seen: Collection[str]) -> None:
        """For training: leave no picture in two parts, and hold out none that an earlier model has `seen`."""
        val, test = ({one.key() for one in self.part(name)} for name in ("val", "test"))
        elsewhere = {"train": val | test.difference(seen), "val": set(), "test": val.union(seen)}
        apart = [one for one in self.pictures if one.key() not in elsewhere[one.part]]
        if repeated := len(self.pictures) - len(apart):
            self.notes.append(
                f"Left out, as they are in another part too or an earlier model learnt from them: {repeated:,} frames."
            )
        self.pictures = apart

    def leave_out(self, seen: Collection[str]) -> None:
        """For scoring: drop what was `seen`, and its neighbours that are not held out, unless nobody would be left."""
        touched = {one.example.capture for one in self.pictures if seen and one.key() in seen}
        fair = [
            one
            for one in self.pictures
            if one.example.capture not in touched or (one.part == "test" and one.key() not in seen)
        ]
        if touched and _people(fair):
            left_out = counted(len(self.pictures) - len(fair), "picture")
            self.notes.append(f"Left out for every model: {left_out} that one of them learnt from, or much like those.")
            self.pictures = fair


def _people(pictures: Sequence[LabelledPicture]) -> int:
    return sum(len(one.example.people) for one in pictures)


def key_of(sha256: str, frame_number: int) -> str:
    return f"{sha256}/{frame_number}"


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most this many, evenly spaced."""
    count = min(len(items), most)
    return [items[place * len(items) // count] for place in range(count)]
