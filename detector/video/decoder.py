"""Decode any frame of a video by its number, to upright RGB with square pixels."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from detector.photos import RefusedFile
from detector.video.containers import MAX_VIDEO_PIXELS, check_size, demuxer, open_video, packets
from detector.video.frame_table import STREAMED, frame_table
from models.environment import core_count
from models.opencv import cv2

Numbered = tuple[int, av.VideoFrame]

MOST_THREADS = 8  # Each holds a frame.
# Seeking empties the decoder's threads, which costs about as much as this many frames.
WORTH_A_SEEK = 4
MOST_REORDERED = 16


class Decoder:
    """Use it from one thread at a time. Raises `RefusedFile`."""

    def __init__(self, path: Path) -> None:
        self.table = frame_table(path)
        self._path = path
        self._key_frames = np.maximum.accumulate(self.table.frame_of[self.table.keys[:, 0]])
        self._reformatter = VideoReformatter()
        self._open()
        try:
            self._frames = self._decode(enumerate(packets(self.container, self.stream)))
            self._current = next(self._frames, None)
            if self._current is None:
                raise RefusedFile("the video is damaged: none of its frames can be read")
            self._asked = 0
            self._measure(self._current[1])
        except RefusedFile:
            self.close()
            raise

    def close(self) -> None:
        self._frames, self._current = iter(()), None
        self.container.close()

    def rgb(self, index: int) -> NDArray[np.uint8] | None:
        """None where that frame is lost to damage."""
        key = int(self._key_frames.searchsorted(index, side="right")) - 1
        if self.table.order_unknown:
            # After a seek, the count is right only from the second key frame to come out.
            key = int(self._key_frames.searchsorted(index - MOST_REORDERED, side="right")) - 2
        key = max(key, 0)
        if index < self._asked or (self._current and self._key_frames[key] > self._current[0] + WORTH_A_SEEK):
            self._start_at(key, index)
        self._asked = index
        while self._current and self._current[0] < index:
            self._current = next(self._frames, None)
        return self._upright(self._current[1]) if self._current and self._current[0] == index else None

    def _open(self) -> None:
        self.container, self.stream = open_video(self._path)
        codec = self.stream.codec_context
        codec.thread_type, codec.thread_count = "FRAME", min(core_count(), MOST_THREADS)
        codec.options = {"max_pixels": str(2 * MAX_VIDEO_PIXELS)}

    def _start_at(self, key: int, index: int) -> None:
        """A key frame that is damaged, or that only begins a gradual refresh, needs the frames before it."""
        for start in range(key, max(-1, key - 3), -1):
            self._frames = self._decode(self._packets_from(start))
            self._current = next(self._frames, None)
            if self._current and self._current[0] <= index and not self._current[1].is_corrupt:
                return

    def _packets_from(self, key: int) -> Iterator[tuple[int, av.Packet]]:
        number, position, size, stamp = self.table.keys[key].tolist()
        if position >= 0 and self._seek(position, stamp):
            rest = packets(self.container, self.stream)
            for packet in rest:
                if (packet.pos, packet.size) == (position, size):
                    return enumerate(chain([packet], rest), number)
                if (packet.pos or 0) > position:
                    break
        # The file's own index is missing or wrong, so count packets from the start.
        self.container.close()
        self._open()
        return islice(enumerate(packets(self.container, self.stream)), number, None)

    def _seek(self, position: int, stamp: int) -> bool:
        try:
            if (kind := demuxer(self.container)) in STREAMED and kind != "dhav":  # That one seeks by time alone.
                self.container.seek(position, unsupported_byte_offset=True)
            else:
                self.container.seek(stamp, stream=self.stream)
        except av.FFmpegError:
            return False
        return True

    def _decode(self, numbered: Iterator[tuple[int, av.Packet]]) -> Iterator[Numbered]:
        """Each packet's number passes through the decoder in place of its timestamp."""
        codec, frame_of = self.stream.codec_context, self.table.frame_of
        waiting: deque[int] = deque(maxlen=64)
        fed = shown = -1
        for number, packet in chain(islice(numbered, len(frame_of)), [(-1, None)]):
            if packet is not None:
                fed = packet.pts = packet.dts = number
                waiting.append(number)
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                continue
            for frame in frames:
                own = fed if frame.pts is None else frame.pts
                if self.table.order_unknown:
                    # Packets from before a key frame that have not come out by now never will.
                    waiting = deque((n for n in waiting if n > own or (n < own and not frame.key_frame)), maxlen=64)
                    own = fed - len(waiting)
                if own < len(frame_of) and frame_of[own] > shown:
                    shown = int(frame_of[own])
                    yield shown, frame

    def _measure(self, first: av.VideoFrame) -> None:
        """Every frame is given the first one's size. Pixels are made square by stretching, so none is lost."""
        aspect = self.stream.sample_aspect_ratio or 1
        width, height = round(first.width * max(aspect, 1)), round(first.height / min(aspect, 1))
        check_size(width, height)
        self._stored_wh = width, height
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        self._sideways = abs(b) > abs(a)
        self._flips = (b < 0, c < 0) if self._sideways else (d < 0, a < 0)
        self.size_wh = (height, width) if self._sideways else (width, height)

    def _upright(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        # Tone mapping takes seconds to set up. The other kind of HDR, which phones use, is made to do without.
        is_hdr = frame.color_trc == ColorTrc.SMPTE2084
        converted = self._reformatter.reformat(
            frame,
            *self._stored_wh,
            "rgb24",
            interpolation="BICUBIC",
            src_color_range=frame.color_range,
            dst_color_trc=ColorTrc.BT709 if is_hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if is_hdr else None,
            threads=1,
        )
        rgb: np.ndarray = converted.to_ndarray()
        if self._sideways:
            rgb = cv2.transpose(rgb)
        for axis in np.flatnonzero(self._flips).tolist():
            rgb = cv2.flip(rgb, axis)
        return np.ascontiguousarray(rgb, np.uint8)
