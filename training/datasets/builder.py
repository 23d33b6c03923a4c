"""What every reader shares: matching labels to pictures, and accounting for whatever could not be read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from detector.photos import RefusedFile
from detector.photos.header import Header, pages_left_out, read_header
from models.classes import names_a_person
from training.datasets.folder import MAX_FILES, Folder, split_named
from training.datasets.model import (
    Dataset,
    DatasetError,
    DatasetPicture,
    Label,
    Problem,
    SizeWh,
    clipped,
    names_a_region,
)
from training.datasets.placing import Placing, place
from training.datasets.text import MAX_PICTURE_BOXES, TOO_MANY_BOXES, Unreadable, one_line

MAX_CLASSES = 100_000
MAX_PROBLEMS = 500_000
PROBLEMS_TO_JUDGE_BY = 10_000
_LONGEST_CAUSE = 1000

Line = int | Callable[[], int] | None


class Builder:
    """`dialect` is the one that the user named, if any. `rows` is how many labels the files seem to hold."""

    def __init__(self, folder: Folder, format_name: str, dialect: str = "", rows: int = 0) -> None:
        self.folder, self.dialect = folder, dialect
        self._rows, self._labels, self._bad_labels = rows, 0, 0
        self._lines: dict[int, Callable[[], int]] = {}  # Slow to find, so left until the set is known to be read.
        self._passed_over: list[tuple[DatasetPicture, str]] = []
        self.dataset = Dataset(format_name)
        self._name = lru_cache(1)(folder.name)  # One file may have a problem in every row.
        self._kept: dict[tuple[Path, int | None], tuple[DatasetPicture, Path]] = {}
        self._opened: set[Path] = set()
        self._headers: dict[Path, Header] = {}
        self._noted: dict[str, dict[str, None]] = defaultdict(dict)

    @contextmanager
    def reading(
        self,
        file: Path,
        line: Line = None,
        spoils: Iterable[DatasetPicture] = (),
        where: str = "",
        of_picture: bool = False,
    ) -> Iterator[None]:
        """What is `Unreadable` in the block becomes a problem, and the pictures that it `spoils` are not complete.

        `where` says which part of the file it is, if a line cannot. `of_picture` is for a line that is no label.
        """
        try:
            yield
        except Unreadable as error:
            problems, at = self.dataset.problems, error.line or line
            if callable(at):
                self._lines[len(problems)], at = at, None
            cause = f"{where}: {error}" if where else str(error)
            problems.append(Problem(self._name(file), one_line(cause[:_LONGEST_CAUSE]), at))
            self._bad_labels += not of_picture and bool(line or spoils)
            self._check_problems()
            for picture in spoils:
                picture.complete = False

    def _check_problems(self) -> None:
        """A set that is on course to pass the limit is refused without reading that far."""
        count, first = self._bad_labels, self.dataset.problems[0]
        if len(self.dataset.problems) > MAX_PROBLEMS:
            raise DatasetError(f"It is over the limit of {MAX_PROBLEMS:,} problems. {first}")
        read = count + self._labels
        if count >= PROBLEMS_TO_JUDGE_BY and count * self._rows > MAX_PROBLEMS * read:
            raise DatasetError(
                f"Of its {self._rows:,} labels, {count:,} of the first {read:,} cannot be read. "
                f"At that rate it is over the limit of {MAX_PROBLEMS:,} problems. {first}"
            )

    def note(self, rule: str, name: str) -> None:
        """Say, once, that a rule was applied, and to which files."""
        self._noted[rule][name] = None

    def add_classes(self, classes: Mapping[int, str]) -> None:
        """Keep each class's number, unless another file has given it to another class."""
        known = self.dataset.classes
        earlier, last = set(known.values()), max([*known, *classes], default=0)
        for key, name in classes.items():
            if name not in earlier:
                last += key in known
                known[last if key in known else key] = name
        if len(known) > MAX_CLASSES:
            raise DatasetError(f"It is over the limit of {MAX_CLASSES:,} classes.")

    def pictures(self) -> list[DatasetPicture]:
        return [picture for picture, _ in self._kept.values()]

    def add_classes_in_use(self) -> None:
        """For a format that does not number its classes."""
        names = {label.name for picture in self.pictures() for label in picture.labels}
        new = sorted(name for name in names - set(self.dataset.classes.values()) if not names_a_region(name))
        self.add_classes(dict(enumerate(new, max(self.dataset.classes, default=0) + 1)))

    def open(self, path: Path, drawn_wh: SizeWh | None = None) -> tuple[DatasetPicture, Placing]:
        """A picture with no labels yet, and how to place those drawn at `drawn_wh`."""
        name = self.folder.name(path)
        self._opened.add(path)
        try:
            header = self._headers[path] = self._headers.get(path) or read_header(path)
        except RefusedFile as error:
            raise Unreadable(f"{name}: {error}") from error
        if header.format == "TIFF" and pages_left_out(path):
            self.note("Only the first page of a TIFF is read, and the rest are left out", name)
        picture = DatasetPicture(path, name, header.size_wh, capture=self.folder.capture(path))
        picture.split = split_named(name.rpartition("/")[0])
        return picture, self.place(name, drawn_wh, header.size_wh, header.orientation)

    def place(self, name: str, drawn_wh: SizeWh | None, size_wh: SizeWh, orientation: int = 1) -> Placing:
        try:
            placing = place(drawn_wh, size_wh, orientation)
        except Unreadable as error:
            raise Unreadable(f"{name}: {error}") from error
        if placing.turns:
            self.note("Labels drawn before EXIF rotation were turned upright with the picture", name)
        elif orientation != 1 and (drawn_wh is None or orientation < 5 or len(set(drawn_wh)) == 1):
            self.note("EXIF turns the picture, and its labels were taken as drawn on the upright view", name)
        if placing.scales:
            self.note("Labels drawn on a resized copy were scaled to the picture", name)
        return placing

    def label(self, picture: DatasetPicture, label: Label) -> None:
        x1, y1, x2, y2 = label.xyxy
        if x2 <= x1 or y2 <= y1:
            raise Unreadable(f"the box is {x2 - x1:g} by {y2 - y1:g} pixels, and needs a width and a height")
        if not (inside := clipped(label.xyxy, picture.size_wh)):
            size = "{}x{}".format(*picture.size_wh)
            raise Unreadable(f"the box lies outside the picture of {size}: was it drawn on a larger or turned copy?")
        if max(abs(cut - full) for cut, full in zip(inside, label.xyxy, strict=True)) > 1:
            self.note("Boxes that reach past the picture's edge were cut to it", picture.name)
        self._labels += 1
        picture.labels.append(replace(label, xyxy=inside, ignore=label.ignore or names_a_region(label.name)))

    def pass_over(self, picture: DatasetPicture, name: str) -> None:
        """A shape of this class that gives no box."""
        self._passed_over.append((picture, name))
        self.note("Points, lines and other shapes that give no box were not read", picture.name)

    def keep(self, picture: DatasetPicture, file: Path, exactly: bool = False) -> None:
        """Add a picture with its labels. A second file may repeat some of them, or `exactly` all, but not differ."""
        if is_crowded(picture):
            picture.labels.clear()
            with self.reading(file, spoils=[picture]):
                raise Unreadable(f"{picture.name} is {TOO_MANY_BOXES}")
        first, first_file = self._kept.setdefault((picture.path, picture.frame_index), (picture, file))
        check_pictures(len(self._kept))
        if first is picture:
            return
        exactly |= picture.name in self.folder.renamed  # Two uploads may have had one name.
        with self.reading(file, spoils=[first]):
            if not picture.complete or _boxes(picture) - _boxes(first) or (exactly and _boxes(first) - _boxes(picture)):
                raise Unreadable(
                    f"{picture.name} has other labels in {self.folder.name(first_file)}, and only those were read"
                )

    def keep_unlabelled(self) -> None:
        """Add the pictures that have no label file, from the folders where others have one."""
        folders = {path.parent for path in self._opened}
        for path in self.folder.pictures:
            if path.parent in folders and path not in self._opened:
                with self.reading(path):
                    picture, _ = self.open(path)
                    picture.complete = False
                    self.keep(picture, path)
                    self.note(
                        "Pictures with no label file are not verified; give those with nobody in them an empty one",
                        picture.name,
                    )

    def finish(self) -> Dataset:
        self.dataset.pictures = self.pictures()
        for index, line in self._lines.items():
            self.dataset.problems[index] = replace(self.dataset.problems[index], line=line())
        people_are_known = bool(self.dataset.likely_people())
        for picture, name in self._passed_over:
            picture.complete &= people_are_known and not names_a_person(name)
        for name in self.folder.renamed:
            self.note("Labels were matched to pictures without Label Studio's prefix", name)
        for path in self.folder.pictures:
            if path not in self._opened:
                self.note("Pictures that the labels do not mention were left out", self.folder.name(path))
        for rule, names in self._noted.items():
            others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
            self.dataset.notes.append(f"{rule} ({next(iter(names))}{others}).")
        self.dataset.classes = dict(sorted(self.dataset.classes.items()))
        return self.dataset


def is_crowded(picture: DatasetPicture) -> bool:
    """Its labels will be refused, so the rest of them need not be read."""
    return len(picture.labels) > MAX_PICTURE_BOXES


def check_pictures(count: int) -> None:
    if count > MAX_FILES:
        raise DatasetError(f"It is over the limit of {MAX_FILES:,} pictures.")


def _boxes(picture: DatasetPicture) -> set[tuple[object, ...]]:
    return {(label.name, *map(round, label.xyxy)) for label in picture.labels}
