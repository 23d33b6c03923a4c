"""The worker's loaded networks, which its threads share."""

import threading

import numpy as np
from numpy.typing import NDArray

from detector.crops import Pixels
from detector.finder import Finder
from detector.people import People
from detector.posture.reader import PostureReader
from detector.posture.rules import is_likely
from models.engines.engine import Notify
from models.weights import Weights


class Networks:
    """Keeps the last detector and pose model loaded."""

    def __init__(self) -> None:
        self._loading, self._reading = threading.Lock(), threading.Lock()
        self._finder: tuple[Weights, Finder] | None = None
        self._reader: tuple[Weights, PostureReader] | None = None

    def finder(self, weights: Weights, notify: Notify) -> Finder:
        with self._loading:
            if self._finder is None or self._finder[0] != weights:
                self._finder = None
                notify(f"Loading {weights.name}")
                self._finder = weights, Finder(weights, notify)
            return self._finder[1]

    def read_postures(self, weights: Weights, rgb: Pixels, xyxy: NDArray[np.float32]) -> list[tuple[str, str]]:
        with self._reading:
            if self._reader is None or self._reader[0] != weights:
                self._reader = weights, PostureReader(weights)
            return self._reader[1].read(rgb, xyxy)

    def read_likely(self, pose: Weights | None, rgb: Pixels, people: People) -> list[tuple[str | None, str | None]]:
        """Posture and facing for each person, and None for those who are not worth the time."""
        likely = np.flatnonzero(is_likely(people.xyxy, people.score)).tolist() if pose else []
        read = self.read_postures(pose, rgb, people.xyxy[likely]) if pose and likely else []
        by_row = dict(zip(likely, read, strict=True))
        return [by_row.get(row, (None, None)) for row in range(len(people))]
