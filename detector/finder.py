"""Pixels to people."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from detector.people import People
from detector.search.passes import find_in_frames, find_people
from detector.search.tuned import TunedNetwork
from detector.video import VideoFrame
from models.engines.choice import open_engine
from models.engines.engine import Engine, Notify
from models.tuning import base_of, read_tuning
from models.weights import Weights

# A tile that does not change is run once a batch.
BATCH_FRAMES = 12
BATCH_BYTES = 100 * 10**6


class Finder:
    """Finds people with one model. Threads may share it.

    Raises ModelError for a model that it cannot use. `notify` gets lines for the user, such as why a start is slow.
    """

    def __init__(
        self, weights: Weights, notify: Notify | None = None, opener: Callable[[Weights, Notify], Engine] = open_engine
    ) -> None:
        notify = notify or (lambda line: None)
        self.tuning = read_tuning(weights)
        engine = opener(weights, notify)
        self.engine_name = engine.name
        self._tuned = TunedNetwork(engine, self.tuning) if self.tuning else None
        self._engine = opener(base_of(weights), notify) if self.tuning else engine

    def find(self, rgb: NDArray[np.uint8], detail: str) -> People:
        people = find_people(self._engine, rgb, detail)
        return self._tuned.add_to(people, rgb, detail, in_video=False) if self._tuned else people

    def batches(self, frames: Iterator[VideoFrame], detail: str) -> Iterator[list[VideoFrame]]:
        """A video's frames, in the groups that `find_in_video` is fastest on."""
        gains = getattr(self._engine, "batch_pixels", 0) or (detail == "auto" and self._engine.gives_hints)
        for first in frames:
            count = min(BATCH_FRAMES, BATCH_BYTES // first.rgb.nbytes) if gains else 1
            yield [first, *islice(frames, max(count - 1, 0))]

    def find_in_video(self, frames: Sequence[NDArray[np.uint8]], detail: str) -> list[People]:
        found = find_in_frames(self._engine, frames, detail)
        if not self._tuned:
            return found
        return [self._tuned.add_to(own, rgb, detail, in_video=True) for own, rgb in zip(found, frames, strict=True)]
