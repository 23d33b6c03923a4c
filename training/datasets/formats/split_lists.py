"""The text files in which Ultralytics and Darknet list the pictures of each part of a set."""

from contextlib import suppress
from itertools import islice
from pathlib import Path, PureWindowsPath

from detector.photos import PHOTO_SUFFIXES
from training.datasets.builder import Builder
from training.datasets.folder import MAX_FILES, folded, split_named
from training.datasets.text import ROW, Unreadable, read_text

# A picture in two lists is given the last of these, so that what was trained on is never held out.
PARTS = ("test", "val", "train")


def listed_splits(builder: Builder, label_files: list[Path], named: dict[str, str]) -> dict[Path, str]:
    """Each listed picture's part. `named` has the part that a data.yaml gives a list, by its folded file name."""
    folder, labels = builder.folder, set(label_files)
    others = (path for path in folder.ending({".txt"}) if path not in labels)
    lists = {path: named.get(folded(path.name)) or split_named(path.stem) for path in others}
    splits = {}
    for part in PARTS:
        for file in (path for path, own in lists.items() if own == part):
            with builder.reading(file):
                for row in islice(ROW.finditer(read_text(file)), MAX_FILES):
                    line = row[0][:4096].strip('\ufeff\x1a\t ",;')
                    if PureWindowsPath(line).suffix.lower() in PHOTO_SUFFIXES:
                        with suppress(Unreadable):  # A list often outlives some of its pictures.
                            splits[folder.picture(line, file)] = part
    return splits
