"""Pascal VOC: an XML file for each picture. Its first pixel is 1, and a box includes its last."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from defusedxml.ElementTree import fromstring

from training.datasets.builder import Builder
from training.datasets.folder import Folder
from training.datasets.formats import shapes
from training.datasets.model import DatasetPicture, Label
from training.datasets.nested import XmlTree
from training.datasets.output import Output
from training.datasets.text import Unreadable, flag, name_of, number, peek, short, whole

_FROM_0 = re.compile(r"<[xy]min>\s*(-|0(\.\d*)?\s*<)")
# Drawing tools write places between pixels. So, now and then, does the challenge itself.
_FRACTION, _PASCAL = re.compile(r"<[xy]min>\s*\d++\.0*+[1-9]"), re.compile(r"<database>[^<]{0,40}(VOC|tinyspot)")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_OWN_TAGS = {"name", "bndbox", "difficult", "uncertain"}


def find(folder: Folder) -> list[Path]:
    files = folder.ending({".xml"})
    own = {path for path in files if re.search(r"<annotation[\s>]", peek(path, 4000))}
    folders = {path.parent for path in own}
    return [path for path in files if path in own or (path.parent in folders and folder.has_picture_for(path))]


def read(files: list[Path], builder: Builder) -> None:
    heads = map(peek, files)
    counts_from_0 = any(_FROM_0.search(head) or (_FRACTION.search(head) and not _PASCAL.search(head)) for head in heads)
    splits = _splits(builder)
    for file in files:
        with builder.reading(file):
            tree = XmlTree(file)
            if tree.root.tag != "annotation":
                raise Unreadable("not Pascal VOC, whose outer element is <annotation>")
            size = [whole(tree.root.findtext(f"size/{side}", "").strip() or 0) for side in ("width", "height")]
            path = builder.folder.picture_of(file, tree.root.findtext("filename", "").strip())
            picture, placing = builder.open(path, (size[0], size[1]))
            picture.split = picture.split or splits.get(file.stem, "")
            known = int(builder.dialect[-1]) if builder.dialect else _signed_origin(tree.root)
            origin = int(not counts_from_0) if known is None else known
            picture.extra = {"voc": {"origin": origin}}
            unless = "; if the tool counts from 0, use --format voc-from-0" * (known is None and origin)
            builder.note(f"Pixels were counted from {origin}{unless}", builder.folder.name(file))
            turns = not builder.folder.is_own_export(file) and tree.root.findtext("source/database") != "tinyspot"
            for element in tree.root.iter("object"):
                with builder.reading(file, tree.lines[element], spoils=[picture]):
                    if degrees := turns and _take_rotation(element):
                        builder.note(shapes.TURNED_NOTE, picture.name)
                    builder.label(picture, placing(shapes.turned(_label(element, origin), degrees)))
            builder.keep(picture, file)
    builder.add_classes_in_use()
    builder.keep_unlabelled()


def _signed_origin(root: Element) -> int | None:
    """The first pixel's number, if the file shows which tool wrote it."""
    database = root.findtext("source/database", "").strip()
    if database == "tinyspot":
        return 1
    by_labelme = root.find("database") is not None and root.find("source") is None
    by_label_studio = root.findtext("owner/name") == "Label Studio"
    # LabelImg and CVAT leave the database unknown, and makesense.ai unspecified.
    by_others = database in ("Unknown", "Unspecified") or "anylabeling" in database.lower()
    return 0 if by_labelme or by_label_studio or by_others else None


def _take_rotation(element: Element) -> float:
    """In degrees. It is taken out of the object, or an export would give it to the upright box."""
    if (box := element.find("robndbox")) is not None and element.find("bndbox") is None:  # As roLabelImg writes.
        x, y, width, height, radians = (number(box.findtext(tag)) for tag in ("cx", "cy", "w", "h", "angle"))
        corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        _fill(SubElement(element, "bndbox"), **dict(zip(_CORNERS, corners, strict=True)))
        element[:] = [child for child in element if child.tag not in ("robndbox", "type")]
        return math.degrees(radians)
    for attribute in element.iterfind("attributes/attribute"):
        if attribute.findtext("name", "").strip() == "rotation" and (value := attribute.find("value")) is not None:
            if degrees := number((value.text or "").strip() or 0):
                value.text = "0.0"
            return degrees
    return 0


def _splits(builder: Builder) -> dict[str, str]:
    lists = (path for path in builder.folder.ending({".txt"}) if path.parent.name == "Main")
    return {
        stem.strip(): path.stem
        for path in lists
        if path.stem in ("train", "val", "test")
        for stem in peek(path).splitlines()
    }


def _label(element: Element, origin: int) -> Label:
    if not (name := name_of(element.findtext("name", ""))):
        raise Unreadable("the object has no <name>")
    if (box := element.find("bndbox")) is None:
        raise Unreadable("the object has no <bndbox>")
    x1, y1, x2, y2 = (number(box.findtext(corner)) for corner in _CORNERS)
    uncertain = flag(element.findtext("uncertain"))
    # An object inside another is a label of its own.
    others = (child for child in element if child.tag not in _OWN_TAGS and not list(child.iter("object")))
    rest = [ElementTree.tostring(child, "unicode").strip() for child in others]
    return Label(
        (x1 - origin, y1 - origin, x2, y2),
        name,
        ignore=uncertain or flag(element.findtext("difficult")),
        uncertain=uncertain,
        extra={"voc": rest} if rest else {},
    )


def write(pictures: Iterable[DatasetPicture], output: Output) -> Iterator[tuple[DatasetPicture, str]]:
    for picture in pictures:
        stem = output.stem(picture)
        saved = output.save(picture, "JPEGImages", stem)
        origin = picture.extra.get("voc", {}).get("origin", 1)
        root = _fill(Element("annotation"), folder="JPEGImages", filename=Path(saved).name)
        _fill(SubElement(root, "source"), database="tinyspot" if origin else "Unknown")
        _fill(SubElement(root, "size"), width=picture.size_wh[0], height=picture.size_wh[1], depth=3)
        for label in picture.labels:
            element = _fill(SubElement(root, "object"), name=label.name, difficult=int(label.ignore))
            if label.uncertain:
                _fill(element, uncertain=1)
            x1, y1, x2, y2 = label.xyxy
            corners = map(short, (x1 + origin, y1 + origin, x2, y2))
            _fill(SubElement(element, "bndbox"), **dict(zip(_CORNERS, corners, strict=True)))
            kept = label.extra.get("voc", ["<pose>Unspecified</pose>", "<truncated>0</truncated>"])
            element.extend(fromstring(f"<kept>{''.join(kept)}</kept>"))
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(output.path("Annotations", f"{stem}.xml"), "utf-8")
        with output.open("ImageSets", "Main", f"{picture.split or 'all'}.txt", mode="a") as file:
            file.write(f"{stem}\n")
        yield picture, saved
    if output.written.regions:
        output.written.notes.append("Ignore regions are objects marked difficult, which VOC's scoring ignores.")


def _fill(parent: Element, **children: Any) -> Element:
    for tag, value in children.items():
        SubElement(parent, tag).text = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", str(value))  # XML cannot hold these.
    return parent
