"""labelme's and X-AnyLabeling's JSON: a file for each picture, with shapes in pixels from 0."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from training.datasets.builder import Builder
from training.datasets.folder import Folder
from training.datasets.formats import shapes
from training.datasets.model import Label, bounds
from training.datasets.nested import load_json, objects
from training.datasets.text import (
    MAX_PICTURE_BOXES,
    TOO_MANY_BOXES,
    Unreadable,
    flag,
    name_of,
    number,
    peek,
    read_text,
    whole,
)

_OUTLINES = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")


def find(folder: Folder) -> list[Path]:
    files = folder.ending({".json"})
    own = {path for path in files if re.search(r'"(shapes|imagePath|imageData)"\s*:', peek(path, 100_000))}
    folders = {path.parent for path in own}
    return [path for path in files if path in own or (path.parent in folders and folder.has_picture_for(path))]


def read(files: list[Path], builder: Builder) -> None:
    for file in files:
        with builder.reading(file):
            _read_file(file, builder)
    builder.add_classes_in_use()
    builder.keep_unlabelled()


def _read_file(file: Path, builder: Builder) -> None:
    content, _ = load_json(read_text(file))
    listed = objects(content.get("shapes") if isinstance(content, dict) else None, '"shapes"')
    path = builder.folder.picture_of(file, str(content.get("imagePath") or ""))
    picture, placing = builder.open(
        path, (whole(content.get("imageWidth") or 0), whole(content.get("imageHeight") or 0))
    )
    if len(listed) > MAX_PICTURE_BOXES:
        with builder.reading(file, spoils=[picture]):
            raise Unreadable(f"the file is {TOO_MANY_BOXES}")
        listed = []
    # Polygons with one class and one group are parts of one thing.
    things: dict[object, tuple[int, list[Label]]] = {}
    for place, shape in enumerate(listed, 1):
        with builder.reading(file, spoils=[picture], where=f"shape {place}"):
            if not (name := name_of("" if shape.get("label") is None else shape["label"])):
                raise Unreadable("it has no label")
            if not (label := _label(shape, name)):
                builder.pass_over(picture, name)
                continue
            is_part = shape.get("group_id") is not None and shape.get("shape_type") in (None, "polygon")
            key = (name, str(shape["group_id"])) if is_part else place
            things.setdefault(key, (place, []))[1].append(replace(label, ignore=flag(shape.get("difficult"))))
    for place, parts in things.values():
        polygons = [polygon for part in parts for polygon in part.polygons]
        label = replace(parts[0], xyxy=bounds(polygons), polygons=polygons) if polygons else parts[0]
        with builder.reading(file, spoils=[picture], where=f"shape {place}"):
            builder.label(picture, placing(label))
    builder.keep(picture, file)


def _label(shape: dict[str, Any], name: str) -> Label | None:
    """None for a shape that has no area."""
    kind, points = shape.get("shape_type") or "polygon", shape.get("points")
    if not isinstance(points, list) or not all(isinstance(point, list) and len(point) == 2 for point in points):
        raise Unreadable('"points" needs pairs of numbers')
    flat = [number(value) for point in points for value in point]
    if kind in _OUTLINES:
        return shapes.polygon(name, flat)
    if kind not in ("rectangle", "circle", "mask"):
        return None
    if len(points) not in ((2, 4) if kind == "rectangle" else (2,)):
        raise Unreadable(f"a {kind} cannot have {len(points)} points")
    if kind == "circle":
        radius = math.dist(flat[:2], flat[2:])
        return shapes.ellipse(name, flat[0], flat[1], radius, radius)
    x1, y1, x2, y2 = bounds([flat])
    last = kind == "mask"  # Its corners are pixels that it includes.
    return Label((x1, y1, x2 + last, y2 + last), name)
