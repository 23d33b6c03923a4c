"""Find out which format a folder of labelled pictures is in, and read it."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from detector.video import VIDEO_SUFFIXES
from training.datasets.builder import Builder
from training.datasets.folder import Folder
from training.datasets.formats import coco, cvat, label_studio, labelme, mot, visdrone, voc, yolo
from training.datasets.formats.dialects import format_of
from training.datasets.model import Dataset, DatasetError, Problem
from training.datasets.nearest import nearest_miss
from training.datasets.text import ROW, Unreadable, read_text

MAX_BOXES = 2_000_000


class Reader(NamedTuple):
    """`marks` are texts that count a file's boxes far sooner than reading does. With none, each row is a box."""

    title: str
    find: Callable[[Folder], list[Path]]
    read: Callable[[list[Path], Builder], None]
    marks: tuple[str, ...] = ()


# Where a folder holds several, the first is read. Those that say more come before those converted from them, and an
# export comes before the working files of the tool that made it.
READERS = {
    "coco": Reader("COCO", coco.find, coco.read, ('"category_id"',)),
    "voc": Reader("Pascal VOC", voc.find, voc.read, ("<bndbox", "<robndbox")),
    "mot": Reader("MOT", mot.find, mot.read),
    "visdrone": Reader("VisDrone", visdrone.find, visdrone.read),
    "yolo": Reader("YOLO", yolo.find, yolo.read),
    "cvat": Reader("CVAT", cvat.find, cvat.read, ("<box", "<polygon", "<ellipse", "<mask")),
    "label-studio": Reader("Label Studio", label_studio.find, label_studio.read, ('"x"', '"points"')),
    "labelme": Reader("labelme", labelme.find, labelme.read, ('"points"',)),
}


def read_dataset(path: Path, format_name: str | None = None) -> Dataset:
    """Read a folder of labelled pictures, or one label file or video in it. For a zip, see `archive.unpack`.

    1. Find the label files of each format in `READERS`, or of `format_name` alone. The first format found is read.
    2. Count their boxes, and refuse more than `MAX_BOXES`.
    3. Tell the dialect from the whole set, unless `format_name` is one. Raise `Ambiguous` if two still fit.
    4. Pair the labels with their pictures, which are measured and not decoded.

    Boxes come back as `xyxy` in pixels of the upright picture, for every class. No file is changed. A bad row or file
    does not stop the rest: it is listed in `Dataset.problems`, and a picture that lost a label is not `complete`.
    Raises `DatasetError` if not one picture can be read.
    """
    path = path.absolute()
    if not path.exists():
        raise DatasetError("There is no such file or folder.")
    folder = Folder(path if path.is_dir() else home_of(path))
    wanted = format_name and format_of(format_name)
    found = _label_files(folder, path, [wanted] if wanted else READERS)
    if not found:
        raise _no_labels(folder, path, wanted)
    name, files = next(iter(found.items()))
    dialect = format_name if format_name and format_name != wanted else ""
    builder = Builder(folder, name, dialect, _count_boxes(files, READERS[name].marks, folder))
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


def _label_files(folder: Folder, path: Path, names: Iterable[str]) -> dict[str, list[Path]]:
    return {name: files for name in names if (files := _chosen(READERS[name].find(folder), path))}


def _no_labels(folder: Folder, path: Path, wanted: str | None) -> DatasetError:
    if not folder.pictures and not folder.ending(VIDEO_SUFFIXES):
        return DatasetError("It holds no pictures. Choose the folder that holds both them and their labels.")
    titles = ", ".join(reader.title for name, reader in READERS.items() if wanted in (None, name))
    if wanted and (others := _label_files(folder, path, READERS)):
        name, files = next(iter(others.items()))
        why = f"The nearest is {folder.name(files[0])}: it is {READERS[name].title}, which is --format {name}."
    else:
        why = nearest_miss(folder, path)
    return DatasetError(f"It holds no labels in a format that can be read: {titles}. {why}")


def _count_boxes(files: list[Path], marks: tuple[str, ...], folder: Folder) -> int:
    count = 0
    for file in files:
        with suppress(Unreadable):  # Its reader says so.
            text = read_text(file)
            count += sum(map(text.count, marks)) if marks else _count_rows(text)
        if count > MAX_BOXES:
            raise DatasetError(f"With {folder.name(file)}, it is over the limit of {MAX_BOXES:,} boxes.")
    return count


def _count_rows(text: str) -> int:
    if not re.search(r"\n\s", text):
        return text.strip().count("\n") + bool(text.strip())
    return sum(1 for _ in islice(ROW.finditer(text), MAX_BOXES + 1))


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
