"""VisDrone's detection labels: left, top, width, height, score, class, truncation, occlusion."""

import re
from itertools import islice
from pathlib import Path

from training.datasets.builder import Builder
from training.datasets.folder import Folder
from training.datasets.model import Label
from training.datasets.text import Unreadable, number, peek, picture_rows, rows, whole

CLASSES = (
    *("ignored regions", "pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle", "awning-tricycle"),
    *("bus", "motor", "others"),
)


def is_visdrone(path: Path) -> bool:
    """YOLO's rows never have eight values, and theirs are fractions."""
    return any(
        len(fields) == 8 and all(re.fullmatch(r"\d+([.,]0*)?", field) for field in fields[4:])
        for _, fields in islice(rows(peek(path)[:2000]), 5)
    )


def find(folder: Folder) -> list[Path]:
    files = folder.ending({".txt"})
    own = set(filter(is_visdrone, files))
    folders = {path.parent for path in own}
    return [path for path in files if path in own or (path.parent in folders and folder.has_picture_for(path))]


def read(files: list[Path], builder: Builder) -> None:
    builder.add_classes(dict(enumerate(CLASSES[1:], 1)))
    for file in files:
        with builder.reading(file):
            picture, _ = builder.open(builder.folder.picture(file.stem, file))
            if flight := re.match(r"(\d{7})_", file.stem):
                picture.capture = flight[1]
            with builder.reading(file, spoils=[picture]):
                for line, fields in picture_rows(file):
                    with builder.reading(file, line, spoils=[picture]):
                        builder.label(picture, _label(fields))
            builder.keep(picture, file)
    builder.keep_unlabelled()


def _label(fields: list[str]) -> Label:
    if len(fields) != 8:
        raise Unreadable(f"a VisDrone row has 8 values, and this has {len(fields)}")
    x, y, width, height, score = map(number, fields[:5])
    index, truncation, occlusion = map(whole, fields[5:])
    if not 0 <= index < len(CLASSES):
        raise Unreadable(f"VisDrone has no class {index}")
    attributes = {"truncation": truncation, "occlusion": occlusion}
    return Label((x, y, x + width, y + height), CLASSES[index], ignore=score == 0, attributes=attributes)
