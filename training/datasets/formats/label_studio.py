"""Label Studio's JSON and JSON-MIN: a list of tasks, with shapes in per cent of the picture's size."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

from detector.photos import PHOTO_SUFFIXES
from training.datasets.builder import Builder, check_pictures, is_crowded
from training.datasets.folder import Folder
from training.datasets.formats import shapes
from training.datasets.model import Label, SizeWh
from training.datasets.nested import load_json, objects
from training.datasets.text import Unreadable, flag, name_of, number, peek, read_text, whole

Entry = dict[str, Any]

_SIGNS = re.compile(r'"(original_width|annotation_id|was_cancelled|from_name|file_upload|total_annotations)"\s*:')
_PLACED = {"x", "points", "rle", "sequence"}  # What a region has, and a choice or a text does not.


def find(folder: Folder) -> list[Path]:
    heads = ((path, peek(path, 100_000)) for path in folder.ending({".json"}))
    return [path for path, head in heads if head.lstrip().startswith("[") and _SIGNS.search(head)]


def read(files: list[Path], builder: Builder) -> None:
    for file in files:
        with builder.reading(file):
            tasks = objects(load_json(read_text(file))[0], "the file")
            check_pictures(len(tasks))
            for place, task in enumerate(tasks, 1):
                where = f"task {str(task.get('id', place))[:40]}"
                with builder.reading(file, where=where):
                    _read_task(task, where, file, builder)
    builder.add_classes_in_use()


def _read_task(task: Entry, where: str, file: Path, builder: Builder) -> None:
    path = builder.folder.picture(_picture_name(task["data"] if isinstance(task.get("data"), dict) else task), file)
    if not (annotations := _annotations(task)):
        picture, _ = builder.open(path)
        picture.complete = False
        builder.note("Pictures that were skipped, or that only a model labelled, are not verified", picture.name)
        builder.keep(picture, file)
    for regions in annotations:
        sized = next((region for region in regions if region.get("original_width")), {})
        drawn_wh = whole(sized.get("original_width") or 0), whole(sized.get("original_height") or 0)
        picture, placing = builder.open(path, drawn_wh)
        for region in regions:
            if is_crowded(picture):
                break
            with builder.reading(file, spoils=[picture], where=f"{where}, {picture.name}"):
                name = _class(region)
                if label := _label(region, name, placing.drawn_wh):
                    builder.label(picture, placing(label))
                else:
                    builder.pass_over(picture, name)
        builder.keep(picture, file, exactly=True)


def _picture_name(data: Entry) -> str:
    """The labelling form chooses the key. A local file follows `?d=`, and a cloud's address may end in a query."""
    texts = (value for value in data.values() if isinstance(value, str))
    names = (text.partition("?d=")[2] or text.partition("?")[0] for text in texts)
    found = [name for name in names if PurePosixPath(name.strip()).suffix.lower() in PHOTO_SUFFIXES]
    if len(set(found)) != 1:
        raise Unreadable("it names several pictures" if found else "it names no picture; tracks on video are not read")
    return found[0]


def _annotations(task: Entry) -> list[list[Entry]]:
    """The regions of each person's annotation, or of those marked as the ground truth."""
    if "data" not in task:
        listed = (each for value in task.values() if isinstance(value, list) for each in value)
        regions = [each for each in listed if isinstance(each, dict) and each.keys() & _PLACED]
        # JSON-MIN does not tell a task that was skipped from one with nobody in it.
        return [regions] if regions else []
    every = objects(task.get("annotations", task.get("completions", [])), '"annotations"')
    done = [each for each in every if not flag(each.get("was_cancelled")) and not flag(each.get("skipped"))]
    return list(map(_regions, [each for each in done if flag(each.get("ground_truth"))] or done))


def _regions(annotation: Entry) -> list[Entry]:
    """A shape and its class may be two results with one id."""
    merged: dict[str, Entry] = {}
    for place, result in enumerate(objects(annotation.get("result"), '"result"')):
        if result.get("type") == "relation":
            continue
        if not isinstance(value := result.get("value"), dict):
            raise Unreadable('a result needs a "value"')
        key = str(result.get("id", place))
        if any(merged.get(key, {}).get(side, value.get(side)) != value.get(side) for side in ("x", "y", "points")):
            key = f"{key} {place}"
        merged[key] = merged.get(key, {}) | result | value
    return [region for region in merged.values() if region.keys() & _PLACED or _names(region)]


def _names(region: Entry) -> list[object]:
    return [
        name for key, value in region.items() if key.endswith("labels") and isinstance(value, list) for name in value
    ]


def _class(region: Entry) -> str:
    names = {name_of(name) for name in _names(region)} - {""}
    if not names:
        raise Unreadable("a region has no label")
    return name_of(", ".join(sorted(names)))


def _label(region: Entry, name: str, size_wh: SizeWh) -> Label | None:
    """None for a key point or a brush's mask."""

    def pixels(*values: object) -> list[float]:
        return [number(value) * size_wh[axis % 2] / 100 for axis, value in enumerate(values)]

    degrees = number(region.get("rotation") or 0)
    if "points" in region:
        points = region["points"]
        if not isinstance(points, list) or not all(isinstance(point, list) and len(point) == 2 for point in points):
            raise Unreadable('"points" needs pairs of numbers')
        return shapes.polygon(name, pixels(*(value for point in points for value in point)))
    if "radiusX" in region:
        x, y, radius_x, radius_y = pixels(*map(region.get, ("x", "y", "radiusX", "radiusY")))
        return shapes.ellipse(name, x, y, radius_x, radius_y, degrees)
    if "height" not in region and "rectanglelabels" not in region:
        return None
    x, y, width, height = pixels(*map(region.get, ("x", "y", "width", "height")))
    return shapes.turned(Label((x, y, x + width, y + height), name), degrees, pivot=(x, y))
