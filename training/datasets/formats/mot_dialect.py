"""What a MOT file's numbers count from, and what its eighth column is.

The rows themselves decide where they can. Then comes the dialect that was named, and then the tool's signature.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from training.datasets.builder import MAX_CLASSES, Builder
from training.datasets.formats import visdrone
from training.datasets.formats.dialects import Ambiguous
from training.datasets.formats.sequence import Sequence
from training.datasets.formats.yolo import read_names
from training.datasets.text import Unreadable, number, read_text, rows

MOT17_CLASSES = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non motorized vehicle", "static person"),
    *("distractor", "occluder", "occluder on the ground", "occluder full", "reflection", "crowd"),
)
ROWS_SAMPLED = 10_000
_FROM_0, _FROM_1, _VISDRONE = "mot-from-0", "mot-from-1", "mot-visdrone"


@dataclass
class Columns:
    """What a file's rows show. With ten values, the last three are a position in the world, or a class and two more."""

    has_frame_0: bool = False
    last_frame: int = 0
    classes: set[int] = field(default_factory=set)
    class_in_ten: bool = False
    like_visdrone: bool = False


def columns_of(file: Path, most_rows: int) -> Columns:
    """From rows spread through the file. Whatever is wrong with it is reported when it is read."""
    found, tails = Columns(), Counter[tuple[float, ...]]()
    with suppress(Unreadable):
        text = read_text(file)
        found.has_frame_0 = bool(re.search(r'\n[ \t"\ufeff]*+0++(\.0*+)?([eE][+-]?0++)?[,;"\t ]', f"\n{text}"))
        lines = text.rstrip().split("\n")
        for _, fields in rows("\n".join([*lines[:: len(lines) // most_rows + 1], lines[-1]])):
            with suppress(Unreadable):
                found.last_frame = max(found.last_frame, int(number(fields[0])))
                tails[tuple(map(number, fields[7:11]))] += 1
    tens = {tail: count for tail, count in tails.items() if len(tail) == 3}
    classed = [tail for tail in tens if _is_class(tail[0]) and -1 <= tail[1] <= 2 and tail[2] in (-1, 0, 1, 2)]
    found.class_in_ten = any(map(any, classed)) and sum(map(tens.__getitem__, classed)) > sum(tens.values()) / 2
    if found.class_in_ten:
        alike = (tail for tail in classed if tail[0] < len(visdrone.CLASSES) and {*tail[1:]} <= {0, 1, 2})
        found.like_visdrone = sum(map(tens.__getitem__, alike)) > 0.9 * sum(tens.values())
    with_class = (tail for tail in tails if len(tail) in (1, 2) or (len(tail) == 3 and found.class_in_ten))
    found.classes = {int(tail[0]) for tail in with_class if _is_class(tail[0])}
    return found


def _is_class(value: float) -> bool:
    return value.is_integer() and 0 <= value < MAX_CLASSES


@dataclass(frozen=True)
class Dialect:
    """`classes` are by the number in the file. `shift` makes its frames count from 1."""

    shift: int
    classes: dict[int, str]
    class_in_ten: bool

    @property
    def is_visdrone(self) -> bool:
        return self.classes.get(0) == visdrone.CLASSES[0]


@dataclass(frozen=True)
class Evidence:
    """`every` has the columns of each file in the set, since one tool wrote them all."""

    file: Path
    home: Path
    info: dict[str, str]
    own: Columns
    every: Columns
    builder: Builder

    @property
    def by_x_anylabeling(self) -> bool:
        """It calls every sequence MOT, and writes its keys in lower case."""
        return self.info.get("name") == "MOT" and "seqlength" in self.info

    def dialect(self, sequence: Sequence) -> Dialect:
        shift, name = self._shift(sequence), self.builder.folder.name(self.file)
        dialect = Dialect(shift, self._classes(shift), self.own.class_in_ten or self.builder.dialect == _VISDRONE)
        if shift:
            self.builder.note("Frames were counted from 0", name)
        if dialect.is_visdrone:
            self.builder.note("Column eight was read as VisDrone's class", name)
        elif 0 in dialect.classes:
            self.builder.note("Classes were counted from 0", name)
        return dialect

    def _doubt(self, why: str, *dialects: str) -> Ambiguous:
        return Ambiguous(f"{self.builder.folder.name(self.file)} can be read in two ways: {why}.", dialects)

    def _shift(self, sequence: Sequence) -> int:
        first, named = sequence.first_named, self.builder.dialect
        if first is not None and first > 1:
            return 0  # A part of a sequence goes by the numbers in its names.
        if self.by_x_anylabeling and not named:
            return int(first != 1)
        reaches_the_end = self.own.last_frame == max(sequence.numbers())
        if self.own.has_frame_0 and first != 1 and not reaches_the_end:
            return 1
        if reaches_the_end and not self.own.has_frame_0:
            return 0
        if named:
            return int(named == _FROM_0)
        by_cvat = self.file.with_name("labels.txt").is_file()
        if self.own.has_frame_0:
            why = "it has a frame 0, but the frames themselves seem to count from 1"
        elif by_cvat or self.own.like_visdrone:
            return 0
        elif self.every.has_frame_0 or first == 0:
            why = "it has no frame 0, but the pictures' names or the other files count from 0"
        elif first is None and 0 in self.every.classes:
            why = "its classes count from 0, and its frames may too"
        else:
            return 0
        raise self._doubt(why, _FROM_0, _FROM_1)

    def _classes(self, shift: int) -> dict[int, str]:
        named, used = self.builder.dialect, self.every.classes
        listed = self._class_list()
        names = read_names(listed) if listed else []
        if named == _VISDRONE or (self.own.like_visdrone and not named and (not names or "awning-tricycle" in names)):
            return dict(enumerate(visdrone.CLASSES))
        if listed and listed.name == "labels.txt" and not self.by_x_anylabeling and named != _FROM_0:
            return dict(enumerate(names, int(0 not in self.own.classes or len(names) in self.own.classes)))
        # A list that is too short is another format's.
        if names and self.own.classes and max(self.own.classes) <= len(names):
            return dict(enumerate(names, self._first_class(names)))
        if self.file.parent.name == "annotations" and not named and used - {1} and not self.own.class_in_ten:
            raise self._doubt("it is laid out as VisDrone's is, but has MOT17's columns", _VISDRONE, _FROM_1)
        is_mot17 = 0 not in used and not self.by_x_anylabeling and not (shift or self.own.class_in_ten)
        if is_mot17 or not self.own.classes or (used == {1} and not self.by_x_anylabeling):
            return dict(enumerate(MOT17_CLASSES, 1))
        name = self.builder.folder.name(self.file)
        self.builder.note("No classes.txt names the classes, so they go by their numbers", name)
        return {key: f"class {key}" for key in range(min(*used, 1), max(used) + 1)}

    def _first_class(self, names: list[str]) -> int:
        used, named = self.every.classes, self.builder.dialect
        if self.own.like_visdrone and not named:
            raise self._doubt("its classes could be VisDrone's, or those of the list", _VISDRONE, _FROM_0, _FROM_1)
        if (0 in used) != (len(names) in used):
            return int(0 not in used)
        if named or self.by_x_anylabeling:
            return int(named == _FROM_1)
        key = min(min(used - {0}, default=1), len(names) - 1)
        raise self._doubt(f"class {key} could be {names[key]!r} or {names[key - 1]!r}", _FROM_0, _FROM_1)

    def _class_list(self) -> Path | None:
        places = (at / "classes.txt" for at in (self.file.parent, self.home, self.builder.folder.root))
        return next(filter(Path.is_file, (self.file.with_name("labels.txt"), *places)), None)
