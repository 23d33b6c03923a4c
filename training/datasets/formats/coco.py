"""COCO JSON, and TinyPerson's, which adds flags to it."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from training.datasets.builder import MAX_PROBLEMS, Builder, check_pictures, is_crowded
from training.datasets.folder import Folder, split_named
from training.datasets.formats import shapes
from training.datasets.model import DatasetPicture, Label, bounds
from training.datasets.nested import JSON_STRING, load_json, objects
from training.datasets.output import Output
from training.datasets.placing import Placing
from training.datasets.text import (
    MAX_PICTURE_BOXES,
    TOO_MANY_BOXES,
    Unreadable,
    flag,
    name_of,
    number,
    peek,
    read_text,
    short,
    whole,
)

CocoEntry = dict[str, Any]

_OWN_INFO = {"description": "Exported by tinyspot"}
_IMAGE_KEYS = {"id", "file_name", "width", "height", "source", "frame_index", "time_s"}
_LABEL_KEYS = {"id", "image_id", "category_id", "bbox", "iscrowd", "track_id", "attributes"}


def find(folder: Folder) -> list[Path]:
    files = [path for path in folder.ending({".json"}) if _is_coco(peek(path))]
    # Where several files cover a picture the first counts, and COCO's own key points are a subset of its instances.
    return sorted(files, key=lambda path: ("instances" not in path.name, len(path.parts)))


def _is_coco(head: str) -> bool:
    return head.lstrip().startswith("{") and bool(re.search(r'"(images|annotations)"\s*:\s*\[', head))


class _Document:
    def __init__(self, file: Path) -> None:
        text = read_text(file)
        # Parsing so many takes seconds, only to leave them out.
        if (boxes := text.count('"category_id"')) > MAX_PROBLEMS:
            pictures = max(text.count('"file_name"'), text.count('"coco_url"'))
            if boxes - MAX_PICTURE_BOXES * pictures > MAX_PROBLEMS:
                raise Unreadable(f"its {boxes:,} boxes are far {TOO_MANY_BOXES}")
        self.content, self._text = load_json(text)

    def entries(self, section: str) -> Iterator[tuple[int, CocoEntry]]:
        entries = self.content.get(section) if isinstance(self.content, dict) else None
        return enumerate(objects(entries, f'COCO\'s "{section}"'))

    def line(self, section: str, index: int) -> Callable[[], int]:
        return partial(self._line, section, index)

    def _line(self, section: str, index: int) -> int:
        return self._lines[section][index]["line"]

    @cached_property
    def _lines(self) -> CocoEntry:
        """The document again, with the line on which each object starts. Only a file with a problem pays for this."""
        line, opened, closed = 1, [], []
        for match in re.finditer(rf"{JSON_STRING}|[{{}}\n]", self._text):
            if match[0] == "\n":
                line += 1
            elif match[0] == "{":
                opened.append(line)
            elif match[0] == "}":
                closed.append(opened.pop())
        starts = iter(closed)
        return json.loads(self._text, object_hook=lambda entry: entry | {"line": next(starts)})


def read(files: list[Path], builder: Builder) -> None:
    for file in files:
        with builder.reading(file):
            document = _Document(file)
            if file.name.startswith("captions") and len(files) > 1:
                continue
            _read_document(document, file, builder)


def _read_document(document: _Document, file: Path, builder: Builder) -> None:
    images, annotations, categories = map(document.entries, ("images", "annotations", "categories"))
    check_pictures(len(document.content["images"]))
    classes, details = {}, {}
    for index, entry in categories:
        with builder.reading(file, document.line("categories", index)):
            class_id = whole(entry.get("id"))
            name = classes[class_id] = name_of(entry.get("name") or f"class {class_id}")
            details[name] = _without(entry, {"id", "name"})
    builder.add_classes(classes)
    header = {key: document.content[key] for key in ("info", "licenses") if key in document.content}
    builder.dataset.extra.setdefault("coco", header | {"categories": details})

    opened: dict[str, tuple[DatasetPicture, Placing] | None] = {}
    for index, entry in images:
        with builder.reading(file, document.line("images", index), of_picture=True):
            key = _key(entry.get("id"))
            repeated, opened[key] = key in opened, None
            if repeated:
                raise Unreadable(f"two pictures have the id {key}, so both are left out")
            opened[key] = _open(entry, file, builder)
    pictures = [each[0] for each in opened.values() if each]

    unassigned = False
    # Our own boxes are upright already, whatever attributes came in with them.
    turns = not builder.folder.is_own_export(file) and header.get("info") != _OWN_INFO
    for index, entry in annotations:
        key = _key(entry.get("image_id"))
        found = opened.get(key)
        if found and is_crowded(found[0]):
            continue
        with builder.reading(file, document.line("annotations", index), spoils=found[:1] if found else ()):
            if key not in opened:
                unassigned |= entry.get("image_id") in (None, "")
                raise Unreadable(f"annotation {entry.get('id')}: no picture has the id {key}")
            if found:
                try:
                    label = _label(entry, classes)
                    builder.label(found[0], found[1](_upright(label, found[0], builder) if turns else label))
                except Unreadable as error:
                    # Many files are one long line.
                    raise Unreadable(f"annotation {entry.get('id')} of {found[0].name}: {error}") from error
    for picture in pictures:
        picture.complete &= not unassigned  # That person could be in any of them.
        with builder.reading(file, spoils=[picture]):
            if picture.labels and all(max(label.xyxy) < 2 for label in picture.labels):
                picture.labels.clear()
                raise Unreadable(f"the boxes of {picture.name} are fractions of its size, and COCO needs pixels")
        builder.keep(picture, file)


def _key(value: object) -> str:
    return str(value).removesuffix(".0")


def _without(entry: CocoEntry, keys: set[str]) -> CocoEntry:
    return {key: value for key, value in entry.items() if key not in keys}


def _open(entry: CocoEntry, file: Path, builder: Builder) -> tuple[DatasetPicture, Placing]:
    if "corner" in entry:
        raise Unreadable('these labels are for tiles of a picture: use the file that has no "corner"')
    path = builder.folder.picture(str(entry.get("file_name") or entry.get("coco_url") or ""), file)
    picture, placing = builder.open(path, (whole(entry.get("width") or 0), whole(entry.get("height") or 0)))
    if isinstance(entry.get("source"), str | int):
        picture.capture = name_of(entry["source"])
    elif "video_id" in entry:
        picture.capture = f"{picture.capture} video {name_of(entry['video_id'])}".strip()
    picture.split = picture.split or split_named(file.stem)
    picture.extra = {"coco": rest} if (rest := _without(entry, _IMAGE_KEYS)) else {}
    return picture, placing


def _label(entry: CocoEntry, classes: dict[int, str]) -> Label:
    if (key := whole(entry.get("category_id"))) not in classes:
        raise Unreadable(f"no category has the id {key}")
    rest = _without(entry, _LABEL_KEYS)
    polygons = _polygons(entry.get("segmentation"))
    if polygons:
        del rest["segmentation"]
    bbox = entry.get("bbox")
    if isinstance(bbox, list) and len(bbox) == 4:
        x, y, width, height = map(number, bbox)
        xyxy = x, y, x + width, y + height
    elif polygons and not bbox:
        xyxy = bounds(polygons)
    else:
        raise Unreadable('"bbox" needs four numbers: x, y, width and height')
    attributes = entry["attributes"] if isinstance(entry.get("attributes"), dict) else {}
    track = entry.get("track_id", attributes.get("track_id"))
    uncertain = flag(entry.get("uncertain"))
    return Label(
        xyxy,
        classes[key],
        ignore=uncertain or any(flag(entry.get(name)) for name in ("iscrowd", "ignore", "logo")),
        uncertain=uncertain,
        track=track if isinstance(track, int) and 0 <= track < 2**53 else None,
        polygons=polygons,
        attributes=attributes,
        extra={"coco": rest} if rest else {},
    )


def _upright(label: Label, picture: DatasetPicture, builder: Builder) -> Label:
    """CVAT gives a turned box as it was before the turn. One that has a mask or an outline is already around that."""
    if label.polygons or label.extra.get("coco", {}).get("segmentation"):
        return label
    if not (degrees := number(label.attributes.get("rotation") or 0)):
        return label
    builder.note(shapes.TURNED_NOTE, picture.name)
    return shapes.turned(replace(label, attributes=_without(label.attributes, {"rotation"})), degrees)


def _polygons(segmentation: object) -> list[list[float]]:
    """Masks, and anything else that is not a list of polygons, are kept as they are."""
    if isinstance(segmentation, list) and all(
        isinstance(polygon, list) and len(polygon) >= 6 and len(polygon) % 2 == 0 for polygon in segmentation
    ):
        return [list(map(number, polygon)) for polygon in segmentation]
    return []


class _Part:
    """One `annotations.json`. Annotations wait in a second file until the last picture is listed."""

    def __init__(self, output: Output, split: str, stack: ExitStack) -> None:
        self.images = stack.enter_context(output.open(split, "annotations.json"))
        self.annotations = stack.enter_context(tempfile.TemporaryFile("w+", dir=output.folder))  # noqa: SIM115
        kept = output.plan.extra.get("coco", {})
        details = kept.get("categories", {})
        categories = [{"id": key, "name": name} | details.get(name, {}) for key, name in output.plan.classes.items()]
        header = {"info": _OWN_INFO, "licenses": []} | kept | {"categories": categories}
        self.images.write(f'{json.dumps(header)[:-1]},\n"images": [')
        self._started: set[object] = set()

    def append(self, file: IO[str], entry: CocoEntry) -> None:
        file.write((",\n" if file in self._started else "\n") + json.dumps(entry))
        self._started.add(file)

    def close(self) -> None:
        self.images.write('\n],\n"annotations": [')
        self.annotations.seek(0)
        shutil.copyfileobj(self.annotations, self.images)
        self.images.write("\n]}\n")


def write(pictures: Iterable[DatasetPicture], output: Output) -> Iterator[tuple[DatasetPicture, str]]:
    parts: dict[str, _Part] = {}
    label_id = 0
    with ExitStack() as stack:
        for image_id, picture in enumerate(pictures, 1):
            if picture.split not in parts:
                parts[picture.split] = _Part(output, picture.split, stack)
            part = parts[picture.split]
            saved = output.save(picture, str(Path(picture.split, "images")), output.stem(picture))
            width, height = picture.size_wh
            image = {"id": image_id, "file_name": Path(saved).name, "width": width, "height": height}
            image |= _present(source=picture.capture, frame_index=picture.frame_index, time_s=picture.time_s)
            part.append(part.images, image | picture.extra.get("coco", {}))
            for label in picture.labels:
                label_id += 1
                ids = {"id": label_id, "image_id": image_id, "category_id": output.class_id(label)}
                part.append(part.annotations, ids | _annotation(label))
            yield picture, saved
        for part in parts.values():
            part.close()


def _present(**fields: object) -> CocoEntry:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _annotation(label: Label) -> CocoEntry:
    x1, y1, x2, y2 = map(short, label.xyxy)
    width, height = short(x2 - x1), short(y2 - y1)
    entry = {"bbox": [x1, y1, width, height], "area": short(width * height), "iscrowd": int(label.ignore)}
    return (
        entry
        | label.extra.get("coco", {})
        | _present(
            segmentation=[list(map(short, polygon)) for polygon in label.polygons],
            uncertain=label.uncertain or None,
            track_id=label.track,
            attributes=label.attributes,
        )
    )
