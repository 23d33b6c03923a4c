"""Find out which format a folder of labelled pictures is in, and read it."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from training.datasets.builder import Builder
from training.datasets.folder import Folder
from training.datasets.formats import coco, mot, visdrone, voc, yolo
from training.datasets.model import Dataset, DatasetError, Problem
from training.datasets.text import ROW, Unreadable, read_text

MAX_BOXES = 2_000_000


class Reader(NamedTuple):
    """`box` matches once for each box in a file, which counts them far sooner than reading them does."""

    title: str
    find: Callable[[Folder], list[Path]]
    read: Callable[[list[Path], Builder], None]
    box: re.Pattern[str] = ROW


# Where a folder holds several, the first is read. Those that say more come before those converted from them.
READERS = {
    "coco": Reader("COCO", coco.find, coco.read, re.compile('"category_id"')),
    "voc": Reader("Pascal VOC", voc.find, voc.read, re.compile("<bndbox")),
    "mot": Reader("MOT", mot.find, mot.read),
    "visdrone": Reader("VisDrone", visdrone.find, visdrone.read),
    "yolo": Reader("YOLO", yolo.find, yolo.read),
}


def read_dataset(path: Path, format_name: str | None = None) -> Dataset:
    """Read a folder of labelled pictures, or one label file or video in it. For a zip, see `archive.unpack`.

    1. Find the label files of each format in `READERS`, or of `format_name` alone. The first format found is read.
    2. Count their boxes, and refuse more than `MAX_BOXES`.
    3. Pair the labels with their pictures, which are measured and not decoded.

    Boxes come back as `xyxy` in pixels of the upright picture, for every class. No file is changed. A bad row or file
    does not stop the rest: it is listed in `Dataset.problems`, and a picture that lost a label is not `complete`.
    Raises `DatasetError` if not one picture can be read.
    """
    path = path.absolute()
    if not path.exists():
        raise DatasetError("There is no such file or folder.")
    folder = Folder(path if path.is_dir() else home_of(path))
    found = {name: _chosen(READERS[name].find(folder), path) for name in ([format_name] if format_name else READERS)}
    found = {name: files for name, files in found.items() if files}
    if not found:
        titles = [READERS[format_name].title] if format_name else [reader.title for reader in READERS.values()]
        if not folder.pictures:
            raise DatasetError("It holds no pictures. Choose the folder that holds both them and their labels.")
        raise DatasetError(f"It holds no labels in a format that can be read: {', '.join(titles)}.")
    name, files = next(iter(found.items()))
    _check_boxes(files, READERS[name].box, folder)
    builder = Builder(folder, name)
    READERS[name].read(files, builder)
    dataset = builder.finish()
    for error in folder.unreadable:
        dataset.problems.append(Problem(folder.name(Path(error.filename)), f"it cannot be read: {error.strerror}"))
    if not dataset.pictures:
        first = "".join(f"\n{problem}" for problem in dataset.problems[:5])
        raise DatasetError(f"Its {READERS[name].title} labels give no picture that can be read.{first}")
    for other, other_files in found.items():
        if unread := set(other_files) - set(files):
            dataset.notes.append(f"{READERS[other].title} labels were passed over ({folder.name(min(unread))}).")
    return dataset


def _check_boxes(files: list[Path], box: re.Pattern[str], folder: Folder) -> None:
    count = 0
    for file in files:
        with suppress(Unreadable):  # Its reader says so.
            count += sum(1 for _ in islice(box.finditer(read_text(file)), MAX_BOXES + 1))
        if count > MAX_BOXES:
            raise DatasetError(f"With {folder.name(file)}, it is over the limit of {MAX_BOXES:,} boxes.")


def home_of(file: Path) -> Path:
    """The folder that holds a label file's pictures too."""
    for folder in file.parents[:2]:
        if "annotations" in folder.name.lower() or folder.name.lower() in ("gt", "labels"):
            return folder.parent
    return file.parent


def _chosen(files: list[Path], path: Path) -> list[Path]:
    if path.is_dir() or path.suffix.lower() in (".yaml", ".yml"):
        return files
    return [file for file in files if file == path or file.stem.lower() == f"{path.stem}.gt".lower()]
