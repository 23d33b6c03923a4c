"""What one core could feed to a graphics card, with a network that takes no time. By CPU time; it needs no card.

    python -m benchmarks.ceiling DATASET

The frames pan over DATASET's first picture. The real network's boxes are recorded once, and then given back at once.
"On the card" leaves out enlarging, cutting, packing and suppressing, and keeps each frame's copy for the upload. It
does not count the calls that start the card's work, one or two for each patch, nor decoding and storing.
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from benchmarks.support.bare import FRAME_RATE, labelled, panned
from detector.crops import Pixels
from detector.detail import Detail
from detector.finder import Finder
from detector.tracking import Tracker
from models.catalogue import DEFAULT_MODEL
from models.engines.choice import open_engine
from models.engines.engine import Engine, Sheet, TileBoxes, gpu_share
from models.engines.gpu.suppression import Suppressor
from models.opencv import cv2
from models.weights import fetch
from training.trainer.plan import make_plan
from training.trainer.recipe import load_recipe
from training.trainer.sampling.pictures import Pictures
from training.trainer.sampling.sampler import Sampler

CASES: list[tuple[str, tuple[int, int], Detail, int]] = [
    ("1080p", (1920, 1080), "standard", 12),
    ("1080p", (1920, 1080), "auto", 12),
    ("4K", (3840, 2160), "auto", 4),
]
ROUNDS = 3


class Recorded:
    """Gives the boxes in `tape` in turn. `real` is asked for those that it lacks."""

    name = "recorded"

    def __init__(self, real: Engine, tape: list[TileBoxes]) -> None:
        self._real, self._tape, self._played = real, tape, 0
        self.tile_side, self.gives_hints = real.tile_side, real.gives_hints

    def run(self, tiles: Iterable[Pixels], floor: float) -> Iterator[TileBoxes]:
        for tile in tiles:
            if self._played == len(self._tape):
                self._tape += self._real.run([tile], floor)
            yield self._next()

    def _next(self) -> TileBoxes:
        self._played += 1
        return self._tape[self._played - 1]


class RecordedOnCard(Recorded):
    patches = 0
    _leaders: ClassVar[dict[bytes, NDArray[np.intp] | None]] = {}

    def _suppress(self, xyxy: NDArray[np.float32], score: NDArray[np.float32], iou: float) -> NDArray[np.intp] | None:
        if (key := xyxy.tobytes()) not in self._leaders:
            self._leaders[key] = Suppressor("cpu")(xyxy, score, iou)
        return self._leaders[key]

    def run_sheets(self, sheets: Iterable[Sheet], floor: float) -> Iterator[TileBoxes]:
        gpu_share().suppress = self._suppress
        for sheet in sheets:
            self.patches += len(sheet.patches)
            yield self._next()


def seconds_a_frame(engine: Recorded, frames: list[Pixels], detail: Detail) -> tuple[float, float]:
    """For the search, and for the tracker."""
    finder, tracker = Finder(fetch(DEFAULT_MODEL), opener=lambda *_: engine), Tracker()
    staging, began = frames[0].copy(), time.process_time()
    for rgb in frames if isinstance(engine, RecordedOnCard) else ():
        np.copyto(staging, rgb)
    found = finder.find_in_video(frames, detail)
    between = time.process_time()
    for number, (rgb, people) in enumerate(zip(frames, found, strict=True)):
        tracker.update(number / FRAME_RATE, rgb, people)
    return (between - began) / len(frames), (time.process_time() - between) / len(frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    examples, real = labelled(parser.parse_args().dataset), open_engine(fetch(DEFAULT_MODEL), print)
    cv2.setNumThreads(0)
    for name, size_wh, detail, count in CASES:
        timed = partial(seconds_a_frame, frames=panned(examples[0].pixels(), size_wh, count), detail=detail)
        tape: list[TileBoxes] = []
        timed(Recorded(real, tape))
        on_cpu, _ = min(timed(Recorded(real, tape)) for _ in range(ROUNDS))
        on_card, tracking = min(timed(card := RecordedOnCard(real, tape)) for _ in range(ROUNDS))
        print(
            f"{name} at {detail}, frames a second: {1 / on_cpu:.0f} painted on the CPU, {1 / on_card:.0f} on the card, "
            f"{1 / (on_card + tracking):.0f} with the tracker. A frame has {card.patches / count:.0f} patches."
        )
    plan = make_plan(examples, recipe := load_recipe("full"), "")
    sampler = Sampler(examples, Pictures(), recipe, plan.tuning.enlargement, plan.sample_wh)
    for example in examples:
        sampler.pictures(example)
    began = time.process_time()
    crops = sum(len(sampler.batch(number, 32)) for number in range(ROUNDS))
    print(f"`full`: {crops / (time.process_time() - began):.0f} crops a second from each process")


if __name__ == "__main__":
    main()
