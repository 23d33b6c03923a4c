"""Video files to upright RGB frames. Frames count from 0 in display order, and seconds from the first frame."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.photos import RefusedFile
from detector.video.containers import FORMATS, VIDEO_SUFFIXES, demuxer, is_video
from detector.video.decoder import Decoder
from detector.video.frame_table import SLACK_S
from detector.video.tags import camera, dahua_clock, started_at

__all__ = [
    "VIDEO_SUFFIXES",
    "BrokeOff",
    "FrameReader",
    "VideoFrame",
    "VideoInfo",
    "is_video",
    "lost_note",
    "probe",
    "read_frames",
]


@dataclass(frozen=True)
class VideoInfo:
    """`duration_s` and the mean `rate` are those of the frames that the file really holds.

    `started_at` has a zone where the file gives one, and none where it is the reading of a wall clock. It is
    a guess where it comes from a name whose day and month could be either way round.
    """

    format: str
    size_wh: tuple[int, int]
    duration_s: float
    rate: float
    started_at: datetime | None
    camera: str | None
    start_is_guess: bool = False


class VideoFrame(NamedTuple):
    index: int  # type: ignore[assignment]
    time_s: float
    rgb: NDArray[np.uint8]


class BrokeOff(Exception):
    """Nothing can be read after `time_s`, though the recording went on."""

    def __init__(self, time_s: float) -> None:
        super().__init__(time_s)
        self.time_s = time_s

    def __str__(self) -> str:
        return f"the recording breaks off at {_clock(self.time_s)}"


def lost_note(spans: Sequence[Sequence[float]]) -> str | None:
    """What to say of the spans that `read_frames` found lost."""
    if not spans:
        return None
    more = f", nor in {len(spans) - 1:,} later gap{'s' * (len(spans) > 2)}" if len(spans) > 1 else ""
    return f"it has no readable frames from {_clock(spans[0][0])} to {_clock(spans[0][1])}{more}"


def _clock(time_s: float) -> str:
    minutes, seconds = divmod(round(time_s, 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"


def probe(path: Path, name: str = "") -> VideoInfo:
    """A video's format, upright size, length, frame rate, start time and camera.

    `name` is the one that the file came with, which may hold its start time. Raises `RefusedFile`.
    """
    with closing(Decoder(path)) as decoder:
        kind, table = demuxer(decoder.container), decoder.table
        tags = {key.lower(): value for key, value in (decoder.stream.metadata | decoder.container.metadata).items()}
        format_name = "MOV" if tags.get("major_brand", "").startswith("qt") and kind == "mov" else FORMATS[kind]
        rate = len(table.time_s) / table.duration_s
        start = dahua_clock(int(table.keys[0, 3])) if kind == "dhav" else None
        start = start or started_at(tags, kind, name, _written(path))
        moment, is_guess = start or (None, False)
        return VideoInfo(format_name, decoder.size_wh, table.duration_s, rate, moment, camera(tags), is_guess)


def _written(path: Path) -> datetime | None:
    with suppress(OSError, ValueError, OverflowError):
        return datetime.fromtimestamp(path.stat().st_mtime)
    return None


def read_frames(
    path: Path,
    rate: float | None,
    start_s: float = 0.0,
    end_s: float | None = None,
    after_index: int = -1,
    lost: list[tuple[float, float]] | None = None,
) -> Iterator[VideoFrame]:
    """Up to `rate` frames a second, or all of them, from `start_s` to `end_s` inclusive.

    The range and `after_index` only leave frames out: they never change which are sampled. Frames lost to damage
    are passed over, and `lost` is given each span of time that has none: missing from the file, or unreadable.
    Raises `RefusedFile`, or `BrokeOff` after the last frame if the range runs into a missing end.
    """
    if rate is not None and not rate > 0:
        raise ValueError(f"The rate is {rate}, but must be above 0.")
    with closing(Decoder(path)) as decoder:
        table = decoder.table
        last = len(table.time_s) - 1 if end_s is None else table.index_at(end_s)
        chosen = table.sample(rate)
        chosen = chosen[(chosen > after_index) & (chosen <= last) & (table.time_s[chosen] >= start_s - SLACK_S)]
        lost = [] if lost is None else lost
        lost += table.jumps()
        lost_from = None
        for index in map(int, chosen):
            if (rgb := decoder.rgb(index)) is not None:
                if lost_from is not None:
                    lost.append((float(table.time_s[lost_from]), float(table.time_s[index])))
                lost_from = None
                yield VideoFrame(index, float(table.time_s[index]), rgb)
            elif lost_from is None:
                lost_from = index
        if last == len(table.time_s) - 1 and (table.cut_short or lost_from is not None):
            raise BrokeOff(table.duration_s if lost_from is None else float(table.time_s[lost_from]))
        if lost_from is not None:
            lost.append((float(table.time_s[lost_from]), float(table.time_s[last + 1])))


class FrameReader:
    """Frames by time, the same to the bit as `read_frames` gives. For one thread at a time. Raises `RefusedFile`."""

    def __init__(self, path: Path) -> None:
        self._decoder = Decoder(path)
        self.times_s = self._decoder.table.time_s

    def at(self, time_s: float) -> NDArray[np.uint8]:
        """The frame that is on screen at this time."""
        table = self._decoder.table
        if not 0 <= time_s <= table.duration_s or (rgb := self._decoder.rgb(table.index_at(time_s))) is None:
            raise RefusedFile(f"the video has no readable frame at {time_s:.2f} s")
        return rgb

    def play(self, from_s: float) -> Iterator[tuple[float, NDArray[np.uint8]]]:
        """Every readable frame with its time, from the one that is on screen at `from_s`."""
        for index in range(self._decoder.table.index_at(from_s), len(self.times_s)):
            if (rgb := self._decoder.rgb(index)) is not None:
                yield float(self.times_s[index]), rgb

    def close(self) -> None:
        self._decoder.close()
