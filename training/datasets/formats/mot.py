"""MOTChallenge: frame (from 1), track, left, top, width, height, 0 to ignore, then class and visibility."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from detector.photos import PHOTO_SUFFIXES, RefusedFile
from detector.video import VIDEO_SUFFIXES, FrameReader, probe
from training.datasets.builder import Builder, check_pictures, is_crowded
from training.datasets.folder import Folder, folded
from training.datasets.formats.yolo import read_names
from training.datasets.model import PERSON_LIKE, DatasetPicture, Label, clipped
from training.datasets.output import Names, Output, copyable_suffix
from training.datasets.placing import Placing
from training.datasets.text import TOO_MANY_BOXES, Unreadable, number, peek, read_text, rows, short, whole

_CLASSES = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non motorized vehicle", "static person"),
    *("distractor", "occluder", "occluder on the ground", "occluder full", "reflection", "crowd"),
)
_FRAME_0 = re.compile(r"^[^\w\n]*+0(?![\d.])", re.MULTILINE)  # Spares most files a second reading.


def find(folder: Folder) -> list[Path]:
    videos = {(path.parent, folded(path.stem)) for path in folder.ending(VIDEO_SUFFIXES)}
    return [
        path
        for path in folder.ending({".txt", ".csv"})
        if re.search(r"(^|[._-])gt$", path.stem.lower())
        or ((path.parent, folded(path.stem)) in videos and _is_mot(path))
    ]


def _is_mot(path: Path) -> bool:
    return any(len(fields) >= 6 and fields[0].isdigit() for _, fields in rows(peek(path)[:500]))


class _Sequence:
    """The frames that one `gt.txt` describes: a video, or a folder of pictures."""

    def __init__(self, file: Path, builder: Builder) -> None:
        self._builder = builder
        folder = builder.folder
        home = file.parent.parent if file.parent.name.lower() == "gt" and file.parent != folder.root else file.parent
        self.name = folder.name(home) if home != folder.root else home.name
        self.info = dict(re.findall(r"(?m)^[ \t]*+(\w++)[ \t]*+=[ \t]*+(.*\S)?", peek(home / "seqinfo.ini")))
        self.opened: dict[int, tuple[DatasetPicture, Placing]] = {}
        self.frames: dict[int, Path] = {}
        self._video: DatasetPicture | None = None
        self._times_s: list[float] = []

        stem = re.sub(r"[._-]?gt$", "", folded(file.stem))
        videos = folder.ending(VIDEO_SUFFIXES, home)
        videos = [path for path in videos if folded(path.stem) == stem] or videos[: 2 * (not stem)]
        places = (home / self.info.get("imDir", "img1"), home / stem if stem else home / "images", home)
        pictures = next(filter(None, (folder.ending(PHOTO_SUFFIXES, at) for at in places)), [])
        if videos and (stem or not pictures):
            self._open_video(videos)
        elif pictures:
            self.frames = _numbered(pictures)
        else:
            raise Unreadable("there is no img1 folder of frames beside it, and no video of the same name")

    def _open_video(self, videos: list[Path]) -> None:
        if len(videos) > 1:
            raise Unreadable("several videos are beside it: name it after one, as in street.gt.txt")
        name = self._builder.folder.name(videos[0])
        try:
            size_wh = probe(videos[0]).size_wh
            with closing(FrameReader(videos[0])) as reader:
                self._times_s = reader.times_s.tolist()
        except RefusedFile as error:
            raise Unreadable(f"{name}: {error}") from error
        self._video = DatasetPicture(videos[0], name, size_wh, capture=name.rpartition(".")[0])

    def numbers(self) -> Iterable[int]:
        return self.frames or range(1, len(self._times_s) + 1)

    def frame(self, frame: int) -> tuple[DatasetPicture, Placing]:
        if frame not in self.opened:
            check_pictures(len(self.opened) + 1)
            drawn_wh = whole(self.info.get("imWidth", 0)), whole(self.info.get("imHeight", 0))
            if frame not in self.numbers():
                raise Unreadable(f"there is no frame {frame}; MOT counts them from 1")
            if self._video:
                picture = replace(self._video, labels=[], time_s=self._times_s[frame - 1])
                placing = self._builder.place(picture.name, drawn_wh, picture.size_wh)
            else:
                picture, placing = self._builder.open(self.frames[frame], drawn_wh)
                picture.capture = self.name
            picture.frame_index = frame - 1
            self.opened[frame] = picture, placing
        return self.opened[frame]


def _numbered(pictures: list[Path]) -> dict[int, Path]:
    """By the number in each name, so that a missing frame does not shift the rest; or else in order of name."""
    parts = [re.fullmatch(r"(\D*)(\d{1,9})", path.stem) for path in pictures]
    numbers = [int(part[2]) for part in parts if part]
    if len(set(numbers)) == len(pictures):
        shift = 1 if min(numbers) == 0 else 0  # CVAT and FFmpeg's users name the first frame 0.
        return dict(sorted((number + shift, path) for number, path in zip(numbers, pictures, strict=True)))
    padded = sorted(pictures, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))
    return dict(enumerate(padded, 1))


def read(files: list[Path], builder: Builder) -> None:
    for file in files:
        with builder.reading(file):
            _read_sequence(file, builder)


def _read_sequence(file: Path, builder: Builder) -> None:
    sequence = _Sequence(file, builder)
    listed = file.with_name("labels.txt")
    classes = dict(enumerate(read_names(listed) if listed.is_file() else _CLASSES, 1))
    text = read_text(file)
    if _FRAME_0.search(text) and any(fields[0] == "0" for _, fields in rows(text)):
        raise Unreadable("its frames count from 0, and MOT counts from 1: add 1 to each, or every box is a frame off")
    unassigned = crowded = False
    for line, fields in rows(text):
        with builder.reading(file, line):
            unassigned |= not re.fullmatch(r"\d{1,9}(\.0*)?", fields[0])
            picture, placing = sequence.frame(whole(fields[0]))
            with builder.reading(file, line, spoils=[picture]):
                label = placing(_label(fields, classes))
                # A track goes on while its person is out of view.
                if label.attributes.get("visibility") != 0 or clipped(label.xyxy, picture.size_wh):
                    builder.label(picture, label)
            crowded = is_crowded(picture)
        if crowded:
            raise Unreadable(f"frame {fields[0]} is {TOO_MANY_BOXES}", line)
    # Only a declared sequence vouches for frames with no rows. Elsewhere, labelling may have skipped them.
    for frame in sequence.numbers():
        if frame not in sequence.opened and (sequence.info or sequence.frames):
            with builder.reading(file):
                sequence.frame(frame)[0].complete = bool(sequence.info)
                if not sequence.info:
                    builder.note(
                        "With no seqinfo.ini, a frame with no rows is not verified", sequence.frame(frame)[0].name
                    )
    pictures = [picture for _, (picture, _) in sorted(sequence.opened.items())]
    used = {label.name for picture in pictures for label in picture.labels}
    builder.add_classes(classes if listed.is_file() or used - {classes[1]} else {1: classes[1]})
    for picture in pictures:
        picture.complete &= not unassigned  # That person could be in any frame.
        builder.keep(picture, file)


def _label(fields: list[str], classes: dict[int, str]) -> Label:
    if not 6 <= len(fields) <= 10:
        raise Unreadable(f"a MOT row has 6 to 10 values, and this has {len(fields)}")
    track = whole(fields[1])
    x, y, width, height, *rest = map(number, fields[2:])
    # With ten values, the last three are a position in the world.
    has_class = len(fields) in (8, 9) and rest[1] != -1
    if (index := whole(fields[7]) if has_class else 1) not in classes:
        raise Unreadable(f"class {index} is not in the list of classes")
    name = classes[index]
    return Label(
        (x, y, x + width, y + height),
        name,
        ignore=rest[:1] == [0] or name in PERSON_LIKE,
        track=track if track >= 0 else None,
        attributes={"visibility": rest[2]} if len(fields) == 9 and rest[2] >= 0 else {},
    )


@dataclass
class _Written:
    folder: str
    first: DatasetPicture
    suffix: str
    frames: int = 0
    last_time_s: float | None = None


def write(pictures: Iterable[DatasetPicture], output: Output) -> Iterator[tuple[DatasetPicture, str]]:
    """Pictures of one sequence must come in order of time. Its frames have one size and one suffix."""
    sequences: dict[tuple[object, ...], _Written] = {}
    names = Names()
    # A box with no track is a track of its own, numbered clear of the real ones.
    lone_tracks = count(output.plan.last_track + 1)
    for picture in pictures:
        suffix = copyable_suffix(picture) or ".png"
        video = picture.name if picture.time_s is not None else ""
        key = picture.split, picture.capture, video, picture.size_wh, suffix
        if key not in sequences:
            name = names.claim(Path(video).stem or picture.capture or "sequence")
            sequences[key] = _Written(Path(picture.split, name).as_posix(), picture, suffix)
        sequence = sequences[key]
        sequence.frames += 1
        sequence.last_time_s = picture.time_s
        saved = output.save(picture, f"{sequence.folder}/img1", f"{sequence.frames:06}")
        with output.open(sequence.folder, "gt", "gt.txt", mode="a") as file:
            for label in picture.labels:
                x1, y1, x2, y2 = map(short, label.xyxy)
                track = next(lone_tracks) if label.track is None else label.track
                visibility = label.attributes.get("visibility")
                row = sequence.frames, track, x1, y1, short(x2 - x1), short(y2 - y1), int(not label.ignore)
                tail = output.class_position(label) + 1, visibility if isinstance(visibility, int | float) else 1
                file.write(",".join(map(str, row + tail)) + "\n")
        yield picture, saved
    for sequence in sequences.values():
        _describe(sequence, output)


def _describe(sequence: _Written, output: Output) -> None:
    seconds = (sequence.last_time_s or 0) - (sequence.first.time_s or 0)
    info = {
        "name": Path(sequence.folder).name,
        "imDir": "img1",
        "frameRate": max(round((sequence.frames - 1) / seconds), 1) if seconds > 0 else 1,
        "seqLength": sequence.frames,
        "imWidth": sequence.first.size_wh[0],
        "imHeight": sequence.first.size_wh[1],
        "imExt": sequence.suffix,
    }
    with output.open(sequence.folder, "seqinfo.ini") as file:
        file.writelines(["[Sequence]\n", *(f"{key}={value}\n" for key, value in info.items())])
    with output.open(sequence.folder, "gt", "labels.txt") as file:
        file.writelines(f"{' '.join(name.split())}\n" for name in output.plan.classes.values())
