"""When each frame of a video is shown and where its data lies, from one pass over the file that decodes nothing.

Frames are numbered and timed by this table alone, so every reader agrees, wherever it starts.
"""

import hashlib
import zipfile
from array import array
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from base.files import atomic_write
from detector.photos import RefusedFile
from detector.video.containers import demuxer, open_video, packets
from detector.video.mp4_index import stated_frames
from models.environment import cache_folder

# These have no index of their own, and their clock may start again in the middle.
STREAMED = ("mpegts", "mpeg", "dhav", "hxvs", "h264", "hevc")
LEAST_STEP_US = 1000  # Frames with one timestamp are set this far apart, so that a time names one frame.
SLACK_S = LEAST_STEP_US / 2e6
KEPT_FROM_BYTES = 100_000_000  # The table of a smaller file is made again in no time.
TABLE_VERSION = 2
MAX_FRAMES = 20_000_000  # Nine days at 25 a second.
MAX_DAYS = 366
_USUAL_RATE = 25
_LEAST_JUMP_S = 1.0  # Some recorders stamp their frames to the second.
_HX_INDEX, _HX_INDEX_BYTES, _HX_HEADERS_BYTES = b"HXFI", 200_016, 256


@dataclass(frozen=True)
class FrameTable:
    """`time_s` has a row a frame, in display order. `frame_of` has a row a packet, negative for those not shown.

    `keys` has a row for each packet at which decoding can start: its number, byte position, size and timestamp.
    With `order_unknown`, as for B-frames in AVI, only the decoder can tell which packet is which frame.
    """

    time_s: NDArray[np.float64]
    frame_of: NDArray[np.int32]
    keys: NDArray[np.int64]
    duration_s: float
    order_unknown: bool
    cut_short: bool

    def index_at(self, time_s: float) -> int:
        """The frame that is on screen at this time."""
        return max(0, int(self.time_s.searchsorted(time_s + SLACK_S, side="right")) - 1)

    def sample(self, rate: float | None) -> NDArray[np.intp]:
        """The first frame of each 1/rate of a second."""
        if rate is None:
            return np.arange(len(self.time_s))
        return np.flatnonzero(np.diff(np.floor((self.time_s + SLACK_S) * rate), prepend=-1))

    def jumps(self) -> list[tuple[float, float]]:
        """The spans for which the file has no frames, going by the pace of the frames around each."""
        steps = np.diff(self.time_s)
        if not len(long := np.flatnonzero(steps > _LEAST_JUMP_S + SLACK_S)):
            return []
        usual = np.median(sliding_window_view(np.pad(steps, 4, "reflect"), 9)[long], axis=1)
        is_jump = steps[long] > 3 * usual
        starts, ends = (self.time_s[long] + usual)[is_jump], self.time_s[long + 1][is_jump]
        return list(zip(starts.round(6).tolist(), ends.tolist(), strict=True))


def frame_table(path: Path) -> FrameTable:
    """Raises `RefusedFile`."""
    try:
        status = path.stat()
    except OSError as error:
        raise RefusedFile(f"the file cannot be opened: {error.strerror}") from error
    return _remembered(path.absolute(), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=8)
def _remembered(path: Path, size: int, changed_ns: int) -> FrameTable:
    if size < KEPT_FROM_BYTES:
        return _scan(path, size)
    key = repr((TABLE_VERSION, av.__version__, path, size, changed_ns))
    kept = cache_folder() / "frame-tables" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(kept) as saved:
        return FrameTable(**{name: value if value.ndim else value.item() for name, value in saved.items()})
    table = _scan(path, size)
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(kept, concurrent=True) as partial, partial.open("wb") as file:
            np.savez_compressed(file, **asdict(table))
    return table


def _scan(path: Path, size: int) -> FrameTable:
    with suppress(OSError), path.open("rb") as file:  # Opening it as a video names the cause.
        _check_length(stated_frames(file, size), 0)
    container, stream = open_video(path)
    with container:
        kind, tick_s = demuxer(container), float(stream.time_base or 1)
        step = max(1, round(1 / float(stream.guessed_rate or _USUAL_RATE) / tick_s))
        stamps, hidden, keys = array("q"), array("b"), array("q")
        shift, clock, latest, reached_s, last_is_cut = 0, None, 0, 0.0, False
        read_to = 0
        for packet in packets(container):
            read_to = max(read_to, (packet.pos or 0) + packet.size)
            if packet.pts is not None and packet.time_base:
                reached_s = max(reached_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream_index != stream.index:
                continue
            # These two state the time of showing for no frame or only some, and FFmpeg's guesses are wrong.
            stamp = packet.dts if packet.pts is None or kind in ("avi", "mpeg") else packet.pts
            if kind in ("h264", "hevc"):
                stamp = None
            elif kind in STREAMED and stamp is not None and packet.dts is not None:
                if clock is not None and packet.dts < clock - step:
                    shift = latest + step - stamp
                clock = packet.dts
            if packet.is_keyframe:
                keys.extend((len(stamps), -1 if packet.pos is None else packet.pos, packet.size, stamp or 0))
            stamps.append(latest + step if stamp is None else stamp + shift)
            latest = max(latest, stamps[-1]) if len(stamps) > 1 else stamps[0]
            hidden.append(packet.is_discard)
            _check_length(len(stamps), 0)
            last_is_cut = packet.is_corrupt
        if not stamps:
            raise RefusedFile("the video holds no frames")
        cut_short = last_is_cut or _promises_more(container, stream, size, reached_s)
        cut_short |= kind == "hxvs" and _hx_end(path, size) - read_to > _HX_HEADERS_BYTES
        may_reorder = bool(stream.codec_context.has_b_frames)

    seconds = (np.array(stamps) - float(stamps[0])) * tick_s
    _check_length(len(stamps), max(np.ptp(seconds), step * tick_s))
    times_us = np.round(seconds * 1e6).astype(np.int64)
    starts = np.array(keys or (0, -1, 0, 0)).reshape(-1, 4)
    # What comes before the first key frame cannot be decoded.
    shown = ~np.array(hidden, np.bool_) & (times_us >= times_us[starts[0, 0]])
    shown[-1] &= not last_is_cut
    order = np.flatnonzero(shown)[np.argsort(times_us[shown], kind="stable")]
    if not len(order):
        raise RefusedFile("the video holds no frames")
    frame_of = np.full(len(shown), -1, np.int32)
    frame_of[order] = np.arange(len(order))
    spacing = np.arange(len(order)) * LEAST_STEP_US
    time_s = (np.maximum.accumulate(times_us[order] - times_us[order[0]] - spacing) + spacing) / 1e6
    last_s = np.median(np.diff(time_s[-10:])) if len(order) > 1 else step * tick_s
    order_unknown = may_reorder and bool((np.diff(order) > 0).all())
    return FrameTable(time_s, frame_of, starts, round(float(time_s[-1] + last_s), 6), order_unknown, cut_short)


def _hx_end(path: Path, size: int) -> int:
    """Where an HX file's records end. FFmpeg stops at a damaged one as if that were the last."""
    with path.open("rb") as file:
        file.seek(max(size - _HX_INDEX_BYTES, 0))
        tail = file.read()
    return size - len(tail) + tail.rindex(_HX_INDEX) if _HX_INDEX in tail else size


def _check_length(frames: int, seconds: float) -> None:
    if frames > MAX_FRAMES:
        raise RefusedFile(f"the video is over the limit of {MAX_FRAMES:,} frames: cut it into parts")
    if seconds > MAX_DAYS * 24 * 3600:
        raise RefusedFile(f"the video's timestamps are damaged, or span more than the limit of {MAX_DAYS} days")


def _promises_more(container: InputContainer, stream: av.VideoStream, size: int, reached_s: float) -> bool:
    """Whether the file's own structure shows that its end is missing."""
    kind = demuxer(container)
    if kind == "mov":
        last = stream.index_entries[len(stream.index_entries) - 1]
        return last.pos + last.size > size
    if kind in STREAMED:
        return kind == "mpegts" and all(size % length for length in (188, 192, 204))
    promised_s = stream.frames * (stream.time_base or 0) if kind == "avi" else (container.duration or 0) / av.time_base
    return float(promised_s) - reached_s > max(0.2, 2 / float(stream.guessed_rate or _USUAL_RATE))
