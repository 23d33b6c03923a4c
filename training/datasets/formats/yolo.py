"""YOLO: a text file for each picture, with a class and a box or polygon in fractions of its size."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PureWindowsPath

import yaml

from detector.crops import Pixels
from training.datasets.builder import MAX_CLASSES, Builder
from training.datasets.folder import Folder, folded
from training.datasets.formats import visdrone
from training.datasets.formats.dialects import DIALECTS
from training.datasets.formats.split_lists import PARTS, listed_splits
from training.datasets.formats.yolo_dialect import PLAIN, TRACK_LAST, TRACK_SECOND, dialect_of
from training.datasets.model import DatasetPicture, Label, SizeWh, bounds
from training.datasets.nested import load_yaml
from training.datasets.output import Output
from training.datasets.text import (
    Unreadable,
    name_of,
    number,
    one_line,
    peek,
    picture_rows,
    read_text,
    rows,
    whole,
    whole_in,
)

MAX_NAMES_BYTES = 10**6
GREY = 114  # What Ultralytics pads with, so a model has learnt that it holds nothing.
_NAME_LISTS = ("classes.txt", "_classes.txt", "labels.txt", "_darknet.labels")


@dataclass(frozen=True)
class _Classes:
    names: dict[int, str]
    keypoint_values: int = 0
    split_lists: dict[str, str] = field(default_factory=dict)  # Each part, by the name of a file that lists it.

    @property
    def pose_lengths(self) -> range:
        """Of a row with key points, and perhaps a score and a track."""
        return range(5 + self.keypoint_values, 8 + self.keypoint_values) if self.keypoint_values else range(0)


def find(folder: Folder) -> list[Path]:
    files = [path for path in folder.ending({".txt"}) if not visdrone.is_visdrone(path)]
    folders = {path.parent for path in files if folder.has_picture_for(path)}
    # A label file whose picture is missing is a problem to report. A read-me or a list of pictures is not.
    return [path for path in files if folder.has_picture_for(path) or (path.parent in folders and _has_rows(path))]


def _has_rows(path: Path) -> bool:
    return any(len(fields) >= 5 and fields[0].isdigit() for _, fields in rows(peek(path)[:200]))


def read(files: list[Path], builder: Builder) -> None:
    lists = _class_lists(builder)
    for classes in lists.values():
        builder.add_classes({index + 1: name for index, name in classes.names.items()})
    nearest_to = cache(lambda folder: max(lists, key=lambda path: _nearness(path, folder), default=None))
    known = builder.dataset.classes
    dialect = dialect_of(files, builder, {length for classes in lists.values() for length in classes.pose_lengths})
    if dialect != PLAIN:
        builder.dataset.notes.append(f"Rows were read as {DIALECTS[dialect]}. Scores are not kept.")
    for file in files:
        nearest = nearest_to(file.parent)
        classes = lists[nearest] if nearest else _Classes({})
        with builder.reading(file):
            picture, _ = builder.open(builder.folder.picture(file.stem, file))
            with builder.reading(file, spoils=[picture]):
                for line, fields in picture_rows(file):
                    with builder.reading(file, line, spoils=[picture]):
                        if not builder.dialect and dialect != TRACK_SECOND and _may_have_track_second(fields):
                            raise Unreadable("its second value could be a track, unlike those of the other rows")
                        builder.label(picture, _label(fields, classes, picture.size_wh, dialect))
                        if not nearest:
                            known[whole(fields[0]) + 1] = picture.labels[-1].name
            # A tracker numbers each video's people anew, and names each frame after its video.
            if any(label.track is not None for label in picture.labels) and (
                video := re.sub(r"[-_]?\d+$", "", file.stem)
            ):
                picture.capture = f"{picture.capture} {one_line(video)}".strip()
            builder.keep(picture, file)
    # A gap would shift the classes after it, when they are written again.
    known |= {key: f"class {key - 1}" for key in range(1, max(known, default=0)) if key not in known}
    if not lists:
        builder.dataset.notes.append("No data.yaml or classes.txt names the classes, so they go by their numbers.")
    elif any(classes.keypoint_values for classes in lists.values()):
        builder.dataset.notes.append("Boxes were read, and key points were not.")
    builder.keep_unlabelled()
    named = {name: part for classes in lists.values() for name, part in classes.split_lists.items()}
    splits = listed_splits(builder, files, named)
    for picture in builder.pictures():
        picture.split = splits.get(picture.path, picture.split)


def _nearness(class_list: Path, folder: Path) -> tuple[int, ...]:
    shared = sum(map(folder.is_relative_to, class_list.parents))
    is_yaml = class_list.suffix.lower() in (".yaml", ".yml")
    return shared, folder.is_relative_to(class_list.parent), is_yaml, class_list.stem.lower() == "data"


def _class_lists(builder: Builder) -> dict[Path, _Classes]:
    lists = {}
    for path in builder.folder.files:
        with builder.reading(path):
            if path.suffix.lower() in (".yaml", ".yml") and "names" in peek(path):
                lists[path] = _read_yaml(path)
            elif path.suffix.lower() == ".names" or path.name.lower() in _NAME_LISTS:
                lists[path] = _Classes(dict(enumerate(read_names(path))))
    return {path: classes for path, classes in lists.items() if classes.names}


def read_names(path: Path) -> list[str]:
    lines = (line.strip().rstrip(",") for line in read_text(path, MAX_NAMES_BYTES).split("\n"))
    return [name_of(line) for line in lines if line]


def _read_yaml(path: Path) -> _Classes:
    # This loader makes only text, lists and maps: it runs nothing, and a class called `no` stays a word.
    content = load_yaml(read_text(path, MAX_NAMES_BYTES), yaml.BaseLoader)
    if not isinstance(content, dict) or "names" not in content:
        return _Classes({})
    names = dict(enumerate(content["names"])) if isinstance(content["names"], list) else content["names"]
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise Unreadable('"names" must list the classes')
    shape = content.get("kpt_shape")
    has_keypoints = isinstance(shape, list) and len(shape) == 2 and all(isinstance(side, str) for side in shape)
    keypoint_values = math.prod(map(whole, content["kpt_shape"])) if has_keypoints else 0
    if not all(0 <= whole(index) < MAX_CLASSES for index in names):
        raise Unreadable(f"classes must be numbered from 0, and below {MAX_CLASSES:,}")
    parts = ((part, each) for part in PARTS for each in _listed(content.get(part)) if isinstance(each, str))
    split_lists = {folded(PureWindowsPath(each).name): part for part, each in parts}
    return _Classes({whole(index): name_of(name) for index, name in names.items()}, keypoint_values, split_lists)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _may_have_track_second(fields: list[str]) -> bool:
    return len(fields) == 6 and whole_in(fields[1]) is not None


def _without_track(fields: list[str], dialect: str) -> tuple[list[str], int | None]:
    """The class and its box or polygon, and the track."""
    if dialect == TRACK_SECOND:
        if len(fields) not in (6, 7):
            raise Unreadable(f"a row needs a class, a track and 4 numbers, but has {len(fields)} values")
        return [fields[0], *fields[2:6]], whole(fields[1])
    if dialect != TRACK_LAST or len(fields) <= 5:
        return fields, None
    extra = 1 + len(fields) % 2
    tracks = [int(value) for value in map(number, fields[-extra:]) if value.is_integer() and value < 2**53]
    return fields[:-extra], tracks[-1] if tracks else None


def _label(fields: list[str], classes: _Classes, size_wh: SizeWh, dialect: str) -> Label:
    is_pose = len(fields) in classes.pose_lengths
    fields, track = (fields, None) if is_pose else _without_track(fields, dialect)
    track = None if track is None or track < 0 else track
    is_box = is_pose or len(fields) in (5, 6)  # A sixth number is a score.
    if not is_box and (len(fields) < 7 or len(fields) % 2 == 0):
        raise Unreadable(f"a row needs a class and 4 numbers, or a class and a polygon, but has {len(fields)} values")
    index, values = whole(fields[0]), list(map(number, fields[1:]))
    if not 0 <= index < MAX_CLASSES or (classes.names and index not in classes.names):
        raise Unreadable(f"class {index} is not in the list of classes")
    values = values[:4] if is_box else values
    if stray := [value for value in values if not -0.1 <= value <= 1.1]:
        raise Unreadable(f"{stray[0]:g} is not between 0 and 1: YOLO needs fractions of the picture's size")
    name = classes.names.get(index, f"class {index}")
    pixels = [value * size_wh[axis % 2] for axis, value in enumerate(values)]
    if not is_box:
        return Label(bounds([pixels]), name, track=track, polygons=[pixels])
    x, y, width, height = pixels
    return Label((x - width / 2, y - height / 2, x + width / 2, y + height / 2), name, track=track)


def write(pictures: Iterable[DatasetPicture], output: Output) -> Iterator[tuple[DatasetPicture, str]]:
    splits: Counter[str] = Counter()
    greyed = 0
    for picture in pictures:
        splits[picture.split] += 1
        stem = output.stem(picture)
        has_regions = any(label.ignore for label in picture.labels)
        greyed += has_regions
        rgb = _greyed(output.pixels(picture), picture.labels) if has_regions else None
        saved = output.save(picture, f"images/{picture.split}", stem, rgb)
        lines = (_row(label, picture.size_wh, output) for label in picture.labels if not label.ignore)
        with output.open("labels", picture.split, f"{stem}.txt") as file:
            file.writelines(dict.fromkeys(lines))  # Ultralytics warns of repeated rows.
        yield picture, saved

    folders = {split: f"images/{split}".rstrip("/") for split in splits}
    train = folders.get("train") or next(iter(folders.values()), "images")
    content: dict[str, object] = {"train": train, "val": folders.get("val", train)}
    content |= {"test": folders["test"]} if "test" in folders else {}
    with output.open("data.yaml") as file:
        names = dict(enumerate(output.plan.classes.values()))
        yaml.safe_dump(content | {"names": names}, file, allow_unicode=True, sort_keys=False)
    if greyed:
        output.written.notes.append(
            f"YOLO cannot express an ignore region, so those regions are greyed out, in {greyed:,} of the pictures."
        )
    if content["val"] == train:
        output.written.notes.append("data.yaml validates on the training pictures. Split the set for honest figures.")


def _greyed(rgb: Pixels, labels: list[Label]) -> Pixels:
    """Whatever is labelled stays in view, even inside a region."""
    result = rgb.copy()
    for label in sorted(labels, key=lambda label: not label.ignore):
        x1, y1, x2, y2 = label.xyxy
        window = slice(int(y1), math.ceil(y2)), slice(int(x1), math.ceil(x2))
        result[window] = GREY if label.ignore else rgb[window]
    return result


def _row(label: Label, size_wh: SizeWh, output: Output) -> str:
    x1, y1, x2, y2 = label.xyxy
    if not output.plan.outlines:
        values = [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1]
    else:  # Ultralytics refuses boxes among polygons.
        values = label.polygons[0] if len(label.polygons) == 1 else [x1, y1, x2, y1, x2, y2, x1, y2]
    fractions = (min(max(value / size_wh[axis % 2], 0), 1) for axis, value in enumerate(values))
    return f"{output.class_position(label)} {' '.join(f'{fraction:.8f}' for fraction in fractions)}\n"
