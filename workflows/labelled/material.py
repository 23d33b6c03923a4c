"""The pictures of one training, in their parts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from training.examples import Example

PARTS = ("train", "val", "test")
T = TypeVar("T")


class Item(NamedTuple):
    """`key` names the picture's content. `frame_id` is for a stored frame."""

    example: Example
    key: str
    part: str
    in_video: bool = False
    frame_id: int | None = None


@dataclass(frozen=True)
class PartSize:
    frames: int
    people: int


@dataclass
class Material:
    """`problems` are the files that could not be read."""

    name: str
    items: list[Item]
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def part(self, name: str) -> list[Item]:
        return [item for item in self.items if item.part == name]

    def sizes(self) -> dict[str, PartSize]:
        parts = {name: self.part(name) for name in PARTS}
        return {name: PartSize(len(own), sum(len(item.example.people) for item in own)) for name, own in parts.items()}

    def keep_apart(self, seen: Collection[str]) -> None:
        """Leave no picture in two parts, and hold out none that an earlier model has `seen`."""
        val, test = ({item.key for item in self.part(name)} for name in ("val", "test"))
        elsewhere = {"train": val | test.difference(seen), "val": set(), "test": val.union(seen)}
        kept = [item for item in self.items if item.key not in elsewhere[item.part]]
        if repeated := len(self.items) - len(kept):
            self.notes.append(
                f"Left out, as they are in another part too or an earlier model learnt from them: {repeated:,} frames."
            )
        self.items = kept


def key_of(sha256: str, frame_number: int) -> str:
    return f"{sha256}/{frame_number}"


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most this many, evenly spaced."""
    count = min(len(items), most)
    return [items[place * len(items) // count] for place in range(count)]
