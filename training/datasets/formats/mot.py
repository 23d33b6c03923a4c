"""MOTChallenge: frame (from 1), track, left, top, width, height, 0 to ignore, then class and visibility."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from detector.photos import PHOTO_SUFFIXES
from detector.video import VIDEO_SUFFIXES
from training.datasets.builder import Builder, is_crowded
from training.datasets.folder import Folder, folded
from training.datasets.formats.mot_dialect import MOT17_CLASSES, ROWS_SAMPLED, Columns, Dialect, Evidence, columns_of
from training.datasets.formats.sequence import Sequence
from training.datasets.model import PERSON_LIKE, DatasetPicture, Label, clipped
from training.datasets.output import Names, Output, copyable_suffix
from training.datasets.text import TOO_MANY_BOXES, Unreadable, number, peek, read_text, rows, short, whole, whole_in


def find(folder: Folder) -> list[Path]:
    videos = {(path.parent, folded(path.stem)) for path in folder.ending(VIDEO_SUFFIXES)}
    sequences = {folded(path.name) for path in folder.picture_folders}

    def has_frames(path: Path) -> bool:
        stem = folded(path.stem)
        return (path.parent, stem) in videos or (stem in sequences and not folder.has_picture_for(path))

    return [
        path
        for path in folder.ending({".txt", ".csv"})
        if re.search(r"(^|[._-])gt$", path.stem.lower()) or (has_frames(path) and _is_mot(path))
    ]


def _is_mot(path: Path) -> bool:
    return any(len(fields) >= 6 and whole_in(fields[0]) is not None for _, fields in rows(peek(path, 1000)))


def _sequence(file: Path, home: Path, info: dict[str, str], builder: Builder) -> Sequence:
    folder, stated = builder.folder, {key.lower(): value for key, value in info.items()}
    drawn_wh = whole(stated.get("imwidth", 0)), whole(stated.get("imheight", 0))
    stem = re.sub(r"[._-]?gt$", "", folded(file.stem))
    videos = folder.ending(VIDEO_SUFFIXES, home)
    videos = [path for path in videos if folded(path.stem) == stem] or videos[: 2 * (not stem)]
    # VisDrone has `annotations/NAME.txt` for `sequences/NAME/`.
    named = [
        path
        for path in folder.picture_folders
        if stem and folded(path.name) == stem and path.is_relative_to(home.parent)
    ]
    places = (home / stated.get("imdir", "img1"), home / stem if stem else home / "images", *named[:1], home)
    pictures = next(filter(None, (folder.ending(PHOTO_SUFFIXES, at) for at in places)), [])
    if videos and (stem or not pictures):
        if len(videos) > 1:
            raise Unreadable("several videos are beside it: name it after one, as in street.gt.txt")
        return Sequence(builder, videos[0], "", drawn_wh)
    if not pictures:
        raise Unreadable("there is no img1 folder of frames beside it, and no video or folder of the same name")
    if len(named) > 1 and pictures[0].parent == named[0] != home / stem:
        raise Unreadable(f"its frames could be {folder.name(named[0])} or {folder.name(named[1])}: rename one")
    own = pictures[0].parent if pictures[0].parent in named else home
    return Sequence(builder, pictures, folder.name(own) if own != folder.root else own.name, drawn_wh)


def read(files: list[Path], builder: Builder) -> None:
    columns = {file: columns_of(file, max(ROWS_SAMPLED // len(files), 500)) for file in files}
    every = Columns(any(each.has_frame_0 for each in columns.values()))
    every.classes = {key for each in columns.values() for key in each.classes}
    for file in files:
        with builder.reading(file):
            in_gt = file.parent.name.lower() == "gt" and file.parent != builder.folder.root
            home = file.parent.parent if in_gt else file.parent
            info = dict(re.findall(r"(?m)^[ \t]*+(\w++)[ \t]*+=[ \t]*+(.*\S)?", peek(home / "seqinfo.ini")))
            sequence = _sequence(file, home, info, builder)
            dialect = Evidence(file, home, info, columns[file], every, builder).dialect(sequence)
            _read_sequence(file, sequence, dialect, bool(info), builder)


def _read_sequence(file: Path, sequence: Sequence, dialect: Dialect, is_declared: bool, builder: Builder) -> None:
    unassigned = crowded = False
    for line, fields in rows(read_text(file)):
        with builder.reading(file, line):
            unassigned |= not 0 <= _frame_in(fields[0]) < 10**9
            picture, placing = sequence.frame(whole(fields[0]), dialect.shift)
            with builder.reading(file, line, spoils=[picture]):
                label = placing(_label(fields, dialect))
                # A track goes on while its person is out of view.
                if label.attributes.get("visibility") != 0 or clipped(label.xyxy, picture.size_wh):
                    builder.label(picture, label)
            crowded = is_crowded(picture)
        if crowded:
            raise Unreadable(f"frame {fields[0]} is {TOO_MANY_BOXES}", line)
    # Only a declared sequence vouches for frames with no rows. Elsewhere, labelling may have skipped them.
    for frame in sequence.numbers():
        if frame not in sequence.opened and (is_declared or sequence.pictures):
            with builder.reading(file):
                picture, _ = sequence.frame(frame)
                picture.complete = is_declared
                if not is_declared:
                    builder.note("With no seqinfo.ini, a frame with no rows is not verified", picture.name)
    pictures = sequence.keep(file, not unassigned)  # That person could be in any frame.
    used = {label.name for picture in pictures for label in picture.labels}
    names = list(dialect.classes.values())
    if tuple(names) == MOT17_CLASSES and used <= {names[0]} and not file.with_name("labels.txt").is_file():
        names = names[:1]
    builder.add_classes(dict(enumerate(names[dialect.is_visdrone :], 1)))


def _frame_in(field: str) -> int:
    """Below 0 if it names none."""
    return -1 if (frame := whole_in(field)) is None else frame


def _label(fields: list[str], dialect: Dialect) -> Label:
    if not 6 <= len(fields) <= 10:
        raise Unreadable(f"a MOT row has 6 to 10 values, and this has {len(fields)}")
    track = whole(fields[1])
    x, y, width, height, *rest = map(number, fields[2:])
    has_class = (len(fields) in (8, 9) or (len(fields) == 10 and dialect.class_in_ten)) and rest[1] != -1
    if not has_class and 0 in dialect.classes:
        raise Unreadable("the row has no class, unlike the others")
    if (index := whole(fields[7]) if has_class else 1) not in dialect.classes:
        raise Unreadable(f"class {index} is not in the list of classes")
    name = dialect.classes[index]
    attributes = {"visibility": rest[2]} if len(fields) == 9 and rest[2] >= 0 else {}
    if dialect.is_visdrone and len(fields) == 10:
        attributes = {"truncation": whole(fields[8]), "occlusion": whole(fields[9])}
    return Label(
        (x, y, x + width, y + height),
        name,
        ignore=rest[:1] == [0] or name in PERSON_LIKE,
        track=track if track >= 0 else None,
        attributes=attributes,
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
