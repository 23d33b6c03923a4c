"""What every writer shares: class numbers, file names and the pictures themselves."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Literal, TextIO

from pathvalidate import sanitize_filename

from detector import crops
from detector.crops import Pixels
from detector.photos import RefusedFile
from detector.photos.gps_stripping import without_position
from detector.photos.header import read_header
from training.datasets.folder import folded
from training.datasets.model import DatasetError, DatasetPicture, Extra, Label
from training.datasets.pixels import PixelReader


@dataclass(frozen=True)
class ExportPlan:
    """What a writer must know before the first picture. `classes` and `extra` are as in `Dataset`.

    An ignore region whose class is not listed goes under `person`. `outlines` asks YOLO for polygons.
    """

    classes: dict[int, str] = field(default_factory=lambda: {1: "person"})
    person: str = "person"
    extra: Extra = field(default_factory=dict)
    outlines: bool = False
    last_track: int = 0  # No label has a higher one.
    columns: Sequence[str] = ()  # Of labels and pictures, to add to the list of people or of frames.
    last_columns: Sequence[str] = ()  # The same, for the list of people, after the crop's name.
    keep_gps: bool = False


@dataclass
class Written:
    pictures: int = 0
    labels: int = 0
    regions: int = 0
    notes: list[str] = field(default_factory=list)


class Names:
    """Names that are valid, and differ, on Windows, macOS and Linux."""

    def __init__(self, *reserved: str) -> None:
        self._taken = set(reserved)
        self._tries: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        valid = sanitize_filename(wanted, "_", max_len=150).strip(". ") or "unnamed"
        name = valid
        while folded(name) in self._taken:
            self._tries[folded(valid)] += 1
            name = f"{valid}-{self._tries[folded(valid)] + 1}"
        self._taken.add(folded(name))
        return name


class Output:
    def __init__(self, folder: Path, plan: ExportPlan, read_pixels: PixelReader) -> None:
        self.folder = folder
        self.plan = plan
        self.written = Written()
        # Label files are named after their pictures, and these two would be taken for something else.
        self._stems = Names("classes", "gt")
        self._ids = {name: key for key, name in plan.classes.items()}
        self._read_pixels = read_pixels
        self._positions = {name: position for position, name in enumerate(plan.classes.values())}

    def class_id(self, label: Label) -> int:
        return self._ids[self._class(label)]

    def class_position(self, label: Label) -> int:
        return self._positions[self._class(label)]

    def _class(self, label: Label) -> str:
        return self.plan.person if label.ignore and label.name not in self._ids else label.name

    def stem(self, picture: DatasetPicture) -> str:
        """Unique without its suffix, since `a.jpg` and `a.png` would share `a.txt`."""
        stem = PureWindowsPath(picture.name).stem
        return self._stems.claim(stem if picture.time_s is None else f"{stem}_{picture.frame_index:06}")

    def path(self, *parts: str) -> Path:
        path = self.folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def open(self, *parts: str, mode: Literal["w", "a"] = "w") -> TextIO:
        return self.path(*parts).open(mode, encoding="utf-8", newline="")

    def pixels(self, picture: DatasetPicture) -> Pixels:
        try:
            return self._read_pixels(picture)
        except RefusedFile as error:
            raise DatasetError(f"{picture.name} cannot be exported: {error}.") from error

    def save(self, picture: DatasetPicture, folder: str, stem: str, rgb: Pixels | None = None) -> str:
        """Write a picture, or `rgb` in its place, without loss. Returns its path within the export."""
        if rgb is None and (suffix := copyable_suffix(picture)):
            target = self.path(folder, stem + suffix)
            target.write_bytes(picture.path.read_bytes() if self.plan.keep_gps else without_position(picture.path))
        else:
            target = self.path(folder, f"{stem}.png")
            target.write_bytes(crops.png(self.pixels(picture) if rgb is None else rgb))
        return target.relative_to(self.folder).as_posix()


def copyable_suffix(picture: DatasetPicture) -> str | None:
    """A suffix, if any program that opens the file itself sees the same upright pixels, with no complaint."""
    try:
        header = read_header(picture.path)
    except RefusedFile:
        return None
    if header.orientation != 1 or not header.is_plain:
        return None
    if header.format == "JPEG":
        with picture.path.open("rb") as file:
            file.seek(-2, 2)
            # Ultralytics calls a JPEG corrupt if anything follows the picture.
            if file.read() != b"\xff\xd9":
                return None
    suffixes = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}.get(header.format, (None,))
    own = PureWindowsPath(picture.name).suffix
    return own if own.lower() in suffixes else suffixes[0]
