"""The frames that a label file refers to by number: those of a video, or a folder's pictures."""

import re
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from detector.photos import RefusedFile
from detector.video import FrameReader, probe
from training.datasets.builder import Builder, check_pictures
from training.datasets.model import DatasetPicture, SizeWh
from training.datasets.placing import Placing
from training.datasets.text import Unreadable


class Sequence:
    """Frames count from 1 here. `first_named` is the lowest number in the pictures' names, if they are numbered."""

    def __init__(
        self, builder: Builder, source: Path | list[Path], name: str, drawn_wh: SizeWh, named_from_0: bool = False
    ) -> None:
        self._builder, self._name, self._drawn_wh = builder, name, drawn_wh
        self.opened: dict[int, tuple[DatasetPicture, Placing]] = {}
        self.pictures: dict[int, Path] = {}
        self.first_named: int | None = None
        self._times_s: list[float] = []
        if isinstance(source, Path):
            self._open_video(source)
        else:
            self.pictures, self.first_named = _numbered(source, named_from_0)

    def _open_video(self, path: Path) -> None:
        name = self._builder.folder.name(path)
        try:
            size_wh = probe(path).size_wh
            with closing(FrameReader(path)) as reader:
                self._times_s = reader.times_s.tolist()
        except RefusedFile as error:
            raise Unreadable(f"{name}: {error}") from error
        self._video = DatasetPicture(path, name, size_wh, capture=name.rpartition(".")[0])

    def numbers(self) -> Collection[int]:
        return self.pictures or range(1, len(self._times_s) + 1)

    def frame(self, number: int, shift: int = 0) -> tuple[DatasetPicture, Placing]:
        """`shift` is 1 for a number that counts from 0."""
        if (frame := number + shift) not in self.opened:
            check_pictures(len(self.opened) + 1)
            if frame not in self.numbers():
                raise Unreadable(f"there is no frame {number}, counting from {1 - shift}")
            if self.pictures:
                picture, placing = self._builder.open(self.pictures[frame], self._drawn_wh)
                picture.capture = self._name
            else:
                picture = replace(self._video, labels=[], time_s=self._times_s[frame - 1])
                placing = self._builder.place(picture.name, self._drawn_wh, picture.size_wh)
            picture.frame_index = frame - 1
            self.opened[frame] = picture, placing
        return self.opened[frame]

    def keep(self, file: Path, complete: bool) -> list[DatasetPicture]:
        """Add the frames that were opened, in order."""
        pictures = [picture for _, (picture, _) in sorted(self.opened.items())]
        for picture in pictures:
            picture.complete &= complete
            self._builder.keep(picture, file)
        return pictures


def _numbered(pictures: list[Path], named_from_0: bool) -> tuple[dict[int, Path], int | None]:
    """By the number in each name, so that a missing frame does not shift the rest; or else in order of name."""
    parts = [part for path in pictures if (part := re.fullmatch(r"(|.*\D)(\d{1,9})", path.stem))]
    numbers = [int(part[2]) for part in parts]
    # After another number, as in a date and a time, only one that starts at the start counts frames.
    if len(set(numbers)) == len(pictures) and (min(numbers) <= 1 or not any(re.search(r"\d", at[1]) for at in parts)):
        shift = int(named_from_0 or min(numbers) == 0)  # CVAT and FFmpeg's users name the first frame 0.
        by_number = sorted((number + shift, path) for number, path in zip(numbers, pictures, strict=True))
        return dict(by_number), min(numbers)
    padded = sorted(pictures, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))
    return dict(enumerate(padded, 1)), None
