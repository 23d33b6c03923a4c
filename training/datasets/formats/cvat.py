"""CVAT's own XML: shapes under each <image>, or under each <track> with their frames, which count from 0."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from detector.video import VIDEO_SUFFIXES
from training.datasets.builder import Builder, is_crowded
from training.datasets.folder import Folder, folded, split_named
from training.datasets.formats import shapes
from training.datasets.formats.sequence import Sequence
from training.datasets.model import DatasetPicture, Label, SizeWh
from training.datasets.nested import XmlTree
from training.datasets.placing import Placing
from training.datasets.text import Unreadable, flag, name_of, number, peek, whole

_FRAME_NAME = re.compile(r"frame_(\d{6,9})")
_IGNORING = ("ignore", "difficult", "iscrowd", "is_crowd")


def find(folder: Folder) -> list[Path]:
    return [path for path in folder.ending({".xml"}) if re.search(r"<annotations[\s>]", peek(path, 4000))]


def read(files: list[Path], builder: Builder) -> None:
    for file in files:
        with builder.reading(file):
            _Export(file, builder).read()
    builder.add_classes_in_use()


class _Export:
    def __init__(self, file: Path, builder: Builder) -> None:
        self._file, self._builder, self._tree = file, builder, XmlTree(file)
        self._root = self._tree.root
        self._sequence: Sequence | Unreadable | None = None

    def read(self) -> None:
        if self._root.tag != "annotations":
            raise Unreadable("not CVAT's XML, whose outer element is <annotations>")
        names = (name_of(each.text or "") for each in self._root.iterfind("meta/*/labels/label/name"))
        self._builder.add_classes(dict(enumerate(dict.fromkeys(filter(None, names)), 1)))
        images = self._root.findall("image")
        if images and self._root.find("track") is not None:
            raise Unreadable("it has both <image> and <track>, which CVAT never writes")
        for image in images:
            with self._builder.reading(self._file, self._tree.lines[image]):
                self._read_image(image)
        if not images:
            self._read_tracks()

    def _read_image(self, image: Element) -> None:
        name, subset = image.get("name", ""), image.get("subset", "")
        drawn_wh = whole(image.get("width") or 0), whole(image.get("height") or 0)
        folder = self._builder.folder
        if (frame := _FRAME_NAME.fullmatch(name)) and not folder.has_picture_for(Path(f"{name}.xml")):
            picture, placing = self._frames(drawn_wh).frame(int(frame[1]), 1)
        else:
            # A project's pictures are in a folder for each subset.
            picture, placing = self._builder.open(folder.picture(name, self._file, subset), drawn_wh)
        picture.split = split_named(subset) or picture.split
        for shape in image:
            self._add(shape, shape.get("label"), picture, placing)
        self._builder.keep(picture, self._file)

    def _read_tracks(self) -> None:
        size = (whole(self._root.findtext(f"meta//original_size/{side}") or 0) for side in ("width", "height"))
        sequence, unassigned = self._frames((next(size), next(size))), False
        for track in self._root.iterfind("track"):
            for shape in track:
                if shape.tag == "attribute" or flag(shape.get("outside")):
                    continue
                with self._builder.reading(self._file, self._tree.lines[shape]):
                    unassigned |= not re.fullmatch(r"\d{1,9}", shape.get("frame", ""))
                    picture, placing = sequence.frame(whole(shape.get("frame")), 1)
                    self._add(shape, track.get("label"), picture, placing, track.get("id"))
        declared = self._declared_frames()
        for frame in sequence.numbers():
            if frame - 1 in declared:
                with self._builder.reading(self._file):
                    sequence.frame(frame)
        sequence.keep(self._file, not unassigned)

    def _declared_frames(self) -> range:
        """Those that were shown to be labelled, so that one with no shape has nobody."""
        with suppress(Unreadable):
            first, last = (whole(self._root.findtext(f"meta/*/{end}_frame")) for end in ("start", "stop"))
            step = re.search(r"step=([1-9]\d{0,8})", self._root.findtext("meta/*/frame_filter") or "")
            return range(first, last + 1, int(step[1]) if step else 1)
        return range(0)

    def _frames(self, drawn_wh: SizeWh) -> Sequence:
        if self._sequence is None:
            try:
                name = self._builder.folder.capture(self._file) or self._root.findtext("meta/*/name") or "frames"
                self._sequence = Sequence(self._builder, self._source(), name_of(name), drawn_wh, named_from_0=True)
            except Unreadable as error:
                self._sequence = error  # Or a video would be tried again for each frame.
        if isinstance(self._sequence, Unreadable):
            raise Unreadable(str(self._sequence))
        return self._sequence

    def _source(self) -> Path | list[Path]:
        if len(self._root.findall("meta/project/tasks/task")) > 1:
            raise Unreadable("its frames are those of several tasks: export each task, or the images too")
        folder, home = self._builder.folder, self._file.parent
        frames = [path for path in folder.pictures if path.is_relative_to(home) and _FRAME_NAME.fullmatch(path.stem)]
        if frames and len({path.parent for path in frames}) == 1:
            return frames
        source = folded(self._root.findtext("meta//source") or "")
        videos = folder.ending(VIDEO_SUFFIXES)
        named = [path for path in videos if folded(path.name) == source]
        # A job's export names no source.
        if len(videos := named or [path for path in videos if not source and path.is_relative_to(home)]) == 1:
            return videos[0]
        raise Unreadable(
            f"its frames go by number, and neither frame_000000 and the rest nor one video {source[:200]} is there"
        )

    def _add(
        self, shape: Element, name: str | None, picture: DatasetPicture, placing: Placing, track: str | None = None
    ) -> None:
        if shape.tag == "tag" or is_crowded(picture):
            return
        with self._builder.reading(self._file, self._tree.lines[shape], spoils=[picture]):
            if not (name := name_of(name or "")):
                raise Unreadable("the shape has no label")
            if not (label := _label(shape, name)):
                self._builder.pass_over(picture, name)
                return
            attributes: dict[str, object] = {
                each.get("name", ""): each.text or "" for each in shape.iterfind("attribute")
            }
            ignore = any(flag(attributes.get(key)) for key in _IGNORING)
            attributes["occluded"] = flag(shape.get("occluded"))
            label = replace(label, ignore=ignore, attributes=attributes, track=abs(whole(track)) if track else None)
            self._builder.label(picture, placing(label))


def _label(shape: Element, name: str) -> Label | None:
    """None for a shape that has no area."""

    def values(*keys: str) -> list[float]:
        return [number(shape.get(key)) for key in keys]

    degrees = number(shape.get("rotation") or 0)
    if shape.tag == "box":
        x1, y1, x2, y2 = values("xtl", "ytl", "xbr", "ybr")
        return shapes.turned(Label((x1, y1, x2, y2), name), degrees)
    if shape.tag == "polygon":
        return shapes.polygon(name, list(map(number, re.split("[,;]", shape.get("points", "")))))
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = values("cx", "cy", "rx", "ry")
        return shapes.ellipse(name, x, y, radius_x, radius_y, degrees)
    if shape.tag == "mask":
        x, y, width, height = values("left", "top", "width", "height")
        return Label((x, y, x + width, y + height), name)
    return None
