"""Pascal VOC: an XML file for each picture. Its first pixel is 1, and a box includes its last."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from xml.parsers import expat

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, fromstring

from training.datasets.builder import Builder
from training.datasets.folder import Folder
from training.datasets.model import DatasetPicture, Label, names_a_region
from training.datasets.output import Output
from training.datasets.text import MAX_DEPTH, MAX_NAME, Unreadable, flag, name_of, number, peek, read_text, short, whole

MAX_XML_BYTES = 20 * 10**6
MAX_ELEMENTS = 500_000
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_OWN_TAGS = {"name", "bndbox", "difficult", "uncertain"}


class _Tree(ElementTree.TreeBuilder):
    """Remembers the line of each element."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        text = read_text(file, MAX_XML_BYTES)
        self.lines: dict[Element, int] = {}
        self._depth = 0
        self._skipped = text[: len(text) - len(text.lstrip())].count("\n")
        self._parser = DefusedXMLParser(target=self)
        self._parser.parser.AttlistDeclHandler = self._refuse_defaults
        try:
            self._parser.feed(text.lstrip())
            self.root: Element = self._parser.close()
        except ElementTree.ParseError as error:
            cause = f"not valid XML: {expat.ErrorString(error.code)}"
            raise Unreadable(cause, error.position[0] + self._skipped) from error
        except DefusedXmlException as error:
            raise Unreadable("XML that defines entities is refused") from error

    def _refuse_defaults(self, *_: object) -> None:
        """Like an entity or a namespace, a default is written once and copied into every element."""
        raise Unreadable("XML that defines attributes is refused")

    def start_ns(self, prefix: str, uri: str) -> None:
        if len(uri) > MAX_NAME:
            raise Unreadable(f"a namespace is over the limit of {MAX_NAME} characters")

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Unreadable(f"the XML is nested over {MAX_DEPTH} deep")
        if len(self.lines) >= MAX_ELEMENTS:
            raise Unreadable(f"the XML is over the limit of {MAX_ELEMENTS:,} elements")
        element = super().start(tag, attrs)
        self.lines[element] = self._parser.parser.CurrentLineNumber + self._skipped
        return element

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        return super().end(tag)


def find(folder: Folder) -> list[Path]:
    files = folder.ending({".xml"})
    own = {path for path in files if re.search(r"<annotation[\s>]", peek(path)[:2000])}
    folders = {path.parent for path in own}
    return [path for path in files if path in own or (path.parent in folders and folder.has_picture_for(path))]


def read(files: list[Path], builder: Builder) -> None:
    has_zero = any(re.search(r"<[xy]min>\s*(-|0(\.\d*)?\s*<)", peek(file)) for file in files)
    splits = _splits(builder)
    names = set()
    for file in files:
        with builder.reading(file):
            tree = _Tree(file)
            if tree.root.tag != "annotation":
                raise Unreadable("not Pascal VOC, whose outer element is <annotation>")
            size = [whole(tree.root.findtext(f"size/{side}", "").strip() or 0) for side in ("width", "height")]
            picture, placing = builder.open(_picture(tree.root, file, builder.folder), (size[0], size[1]))
            picture.split = picture.split or splits.get(file.stem, "")
            # LabelImg and CVAT, which both leave the database unknown, count from 0.
            origin = {"Unknown": 0, "tinyspot": 1}.get(tree.root.findtext("source/database", ""), int(not has_zero))
            picture.extra = {"voc": {"origin": origin}}
            builder.note(f"Pixels were counted from {origin}", builder.folder.name(file))
            for element in tree.root.iter("object"):
                with builder.reading(file, tree.lines[element], spoils=[picture]):
                    builder.label(picture, placing(_label(element, origin)))
            names |= {label.name for label in picture.labels}
            builder.keep(picture, file)
    builder.add_classes(dict(enumerate(sorted(name for name in names if not names_a_region(name)), 1)))
    builder.keep_unlabelled()


def _picture(root: Element, file: Path, folder: Folder) -> Path:
    """Renaming a pair of files leaves the old name inside, so the file's own name comes first."""
    written = root.findtext("filename", "").strip()
    if folder.has_picture_for(file) and Path(written).stem != file.stem:
        written = file.stem
    return folder.picture(written or file.stem, file)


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
