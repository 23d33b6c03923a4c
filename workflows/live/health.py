"""Tell a dead camera from a quiet night."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from detector.crops import Pixels
from models.opencv import cv2

STALLED_S = 4.0
BLANK_S = 2.0
FROZEN_S = 10.0
FIRST_PICTURE_S = 10.0
# In levels of 255, between the darkest and the brightest hundredth: a recorder's clock or caption is less than that.
BLACK_LEVEL = 14
FLAT_LEVELS = 3
FROZEN = "The picture is frozen"
SAMPLE_PX = 640
# Sensor noise shifts this share of the pixels by more than this. Compressing one picture again shifts fewer.
NOISE_LEVELS = 2
NOISE_SHARE = 0.02
MOVED_LEVELS = 24
CLOCK_SHARE = 0.2  # Of the height, at the top and at the bottom: where a clock may tick over a frozen picture.
KEYFRAME_WAIT_S = 60.0

Grey = NDArray[np.uint8]


def sample(rgb: Pixels) -> Grey:
    """Some of the pixels. Averaging them would smooth away the noise that shows a still scene to be live."""
    step = math.ceil(rgb.shape[1] / SAMPLE_PX)
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(rgb[::step, ::step]), cv2.COLOR_RGB2GRAY))


def _has_changed(before: Grey, after: Grey, people_shares: NDArray[np.floating]) -> bool:
    if before.shape != after.shape:
        return True
    change, (height, width) = cv2.absdiff(before, after), after.shape
    margin = int(height * CLOCK_SHARE)
    middle = change[margin : height - margin]
    boxes = (people_shares.clip(0, 1) * (width, height, width, height)).astype(int).tolist()
    places = [middle, *(change[y1 : y2 + 1, x1 : x2 + 1] for x1, y1, x2, y2 in boxes)]
    return (middle > NOISE_LEVELS).mean() >= NOISE_SHARE or any(part.max(initial=0) > MOVED_LEVELS for part in places)


class Health:
    """Times are in seconds. `alive_at` is the last at which the picture was neither blank nor the same as before."""

    def __init__(self, now: float) -> None:
        self.alive_at = self._began = now
        self._seen_at: float | None = None
        self._blank_since: float | None = None
        # A recorder that compresses one picture again and again moves between a few versions of it.
        self._references: deque[Grey] = deque(maxlen=4)
        self._referred_at = now
        self._frozen = False

    def see(self, at: float, grey: Grey, people_shares: NDArray[np.floating], keyframe_at: float | None = None) -> bool:
        """Takes a `sample` of each picture, and its likely people as `xyxy` in shares of its size.

        True if the camera is back with this picture, after any trouble.
        """
        was_dead = self.trouble(at) is not None
        self._seen_at = at
        darkest, brightest = np.percentile(cv2.blur(grey, (3, 3))[::2, ::2], (1, 99))
        if brightest < BLACK_LEVEL or brightest - darkest < FLAT_LEVELS:
            self._blank_since = self._blank_since or at
            return False
        self._blank_since = None
        if not all(_has_changed(before, grey, people_shares) for before in self._references):
            if keyframe_at and keyframe_at - self._referred_at >= 1:
                self._refer(at, grey)
            # Between keyframes, an encoder may repeat a still scene exactly.
            fresh_at = max(keyframe_at or at, at - KEYFRAME_WAIT_S)
            self._frozen |= was_dead or fresh_at - self.alive_at > FROZEN_S
            return False
        self._refer(at, grey)
        self.alive_at, self._frozen = at, False
        return was_dead

    def _refer(self, at: float, grey: Grey) -> None:
        self._references.append(grey)
        self._referred_at = at

    def excuse(self, seconds: float) -> None:
        """Time spent analysing is not the camera's fault."""
        if self._seen_at is not None:
            self._seen_at += min(max(seconds, 0), FROZEN_S)

    def trouble(self, now: float) -> str | None:
        if self._seen_at is None:
            return "No picture has arrived" if now - self._began > FIRST_PICTURE_S else None
        if now - self._seen_at > STALLED_S:
            return "The camera has stalled"
        if self._blank_since is not None:
            return "The picture is black or blank" if now - self._blank_since > BLANK_S else None
        return FROZEN if self._frozen else None
