"""Pixels to people."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice, repeat
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from detector.detail import Detail
from detector.people import People
from detector.search.passes import find_in_frames, find_people
from detector.search.scene import Scene
from detector.search.tuned import Pictures, TunedNetwork
from models.engines.choice import open_engine
from models.engines.engine import Engine, Notify, keeping_uploads
from models.tuning import base_of, read_tuning
from models.weights import Weights

if TYPE_CHECKING:  # Finding people needs none of the decoders.
    from detector.video import VideoFrame

# The small views of a batch's frames share sheets.
BATCH_FRAMES = 12
BATCH_BYTES = 100 * 10**6
# A video is searched in full this often, whatever has changed: by the clock, or by frames if that is sooner.
REFRESH_S = 20.0
REFRESH_FRAMES = 60


def refresh_s(rate: float) -> float:
    """The seconds between full searches, at `rate` frames a second. No frame bears on those after the next."""
    return min(REFRESH_S, REFRESH_FRAMES / rate)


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

    @keeping_uploads()
    def find(self, rgb: NDArray[np.uint8], detail: Detail, stock: People | None = None) -> People:
        """The people in one picture, by sliced inference at several scales.

        `rgb` is uint8 and HxWx3, upright and at full size. `detail` says what the network is shown:

        - "640", "1280": the whole picture, with its longer side scaled to that.
        - "standard": as "640" up to a longer side of 960 px, and as "1280" above.
        - "auto": the whole picture, then tiles at 1x, then 2x and 3x where tiny people are likely.
        - "finest": all of the picture at each of those scales.

        `detector.search.passes` has the steps, and `detector.search.tuned` what a tuned model adds. One that blends
        its scores takes `stock`, where its base network's people are known, and does not look for them again.

        Returns one box a person, highest score first and down to `FLOOR`, in the picture's pixels and clipped to it.
        Their number has no cap, and no earlier call bears on them. Raises ValueError for another array or detail.
        """

        def search(pictures: Pictures) -> list[People]:
            if stock is not None and self.tuning and self.tuning.blend_scores:
                return [stock]
            return [find_people(self._engine, one, detail) for one in pictures]

        return (self._tuned.find(self._engine, search, [rgb], detail, False) if self._tuned else search([rgb]))[0]

    def video_batches(
        self, frames: Iterator["VideoFrame"], detail: Detail, rate: float
    ) -> Iterator[tuple[list["VideoFrame"], Scene]]:
        """A whole video's `batches`, each with the scene to search it with."""
        for _, period in groupby(frames, lambda frame: frame.time_s // refresh_s(rate)):
            yield from zip(self.batches(period, detail), repeat(Scene()))

    def batches(self, frames: Iterator["VideoFrame"], detail: Detail) -> Iterator[list["VideoFrame"]]:
        """A video's frames, in the groups that `find_in_video` is fastest on."""
        gains = getattr(self._engine, "batch_pixels", 0) or (detail == "auto" and self._engine.gives_hints)
        for first in frames:
            count = min(BATCH_FRAMES, BATCH_BYTES // first.rgb.nbytes) if gains else 1
            yield [first, *islice(frames, max(count - 1, 0))]

    @keeping_uploads()
    def find_in_video(
        self, frames: Sequence[NDArray[np.uint8]], detail: Detail, scene: Scene | None = None
    ) -> list[People]:
        """As `find`, for consecutive frames of one size, down to `VIDEO_FLOOR`. "native" is a detail for live cameras.

        At "auto" and "native", only what has changed is searched again: within this call, or since `scene` was new.
        """
        stock = partial(find_in_frames, self._engine, detail=detail, scene=scene)
        return self._tuned.find(self._engine, stock, frames, detail, True, scene) if self._tuned else stock(frames)
