"""Pictures from a camera. Only the newest is kept, so a slow analysis drops frames and never falls behind."""

import threading
import time
from typing import NamedTuple, Protocol

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from detector.crops import Pixels


class LiveFrame(NamedTuple):
    at: float  # When it arrived, as `time.time` gives.
    rgb: Pixels
    keyframe_at: float | None = None  # When a network camera last sent a whole picture.


class FeedEnded(Exception):
    """The camera was stopped on purpose."""


class Feed(Protocol):
    trouble: str | None  # Why no pictures come, if that is known.

    def take(self, wait_s: float) -> LiveFrame | None:
        """The newest picture, unless it was taken already. Raises FeedEnded."""


class LatestFrameFeed:
    """A feed that other threads put frames into."""

    def __init__(self) -> None:
        self.trouble: str | None = None
        self._changed = threading.Condition()
        self._frame: tuple[float, av.VideoFrame, float | None] | None = None
        self._reformatter = VideoReformatter()
        self._ended = False

    def put(self, frame: av.VideoFrame, at: float | None = None, keyframe_at: float | None = None) -> None:
        with self._changed:
            self._frame, self.trouble = (at or time.time(), frame, keyframe_at), None
            self._changed.notify()

    def end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify()

    def take(self, wait_s: float) -> LiveFrame | None:
        with self._changed:
            self._changed.wait_for(lambda: self._frame or self._ended, wait_s)
            newest, self._frame = self._frame, None
            if self._ended:
                raise FeedEnded
        if newest is None:
            return None
        at, frame, keyframe_at = newest
        rgb = self._reformatter.reformat(frame, format="rgb24", src_color_range=frame.color_range, threads=1)
        return LiveFrame(at, np.ascontiguousarray(rgb.to_ndarray(), np.uint8), keyframe_at)
