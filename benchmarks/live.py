"""Live frames a second, against Ultralytics' `predict` on the same frames at the same size.

Ours is the whole pipeline, with a page looking on: finding, tracking, posture, storing and showing. Theirs only finds.
Run as `python -m benchmarks.live ../shared/data/video`, with nothing else busy.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np

from detector.crops import Pixels
from detector.video import read_frames
from models.catalogue import DEFAULT_MODEL
from models.environment import core_count
from models.opencv import cv2
from storage.store import Store
from workflows import model_choice
from workflows.live import status_files
from workflows.live.feeds.feed import FeedEnded, LiveFrame
from workflows.live.setup import Setup
from workflows.live.watcher import watch

SIZES = ((640, 480), (1280, 720), (1920, 1080))
# Seven people at once, and one who comes and goes. Each is the video, and where to start.
SCENES = (("street.mp4", 0), ("room.mp4", 23))
WARM_UP = 5
SECONDS = 6.0


class Replay:
    """A camera that always has a new frame ready, as the footage plays to and fro. A repeat would cost nothing."""

    trouble: str | None = None

    def __init__(self, store: Store, frames: Sequence[Pixels]) -> None:
        self._store, self._frames = store, cycle([*frames, *frames[-2:0:-1]])
        self._count, self._began, self.fps = -WARM_UP, 0.0, 0.0

    def take(self, wait_s: float) -> LiveFrame:
        if self._count <= 0:
            self._began = time.monotonic()
        if (gone_s := time.monotonic() - self._began) > SECONDS:
            self.fps = self._count / gone_s
            raise FeedEnded
        self._count += 1
        status_files.next_view(self._store, status_files.statuses(self._store)[0]["board"], 0, 0)
        return LiveFrame(time.time(), next(self._frames))


def ours(setup: Setup, frames: Sequence[Pixels]) -> float:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        camera = Replay(store := Store(Path(scratch)), frames)
        watch(store, setup, camera)
    return camera.fps


def theirs(weights: Path, frames: Sequence[Pixels]) -> float:
    import torch
    from ultralytics import YOLO

    model, side = YOLO(weights), max(frames[0].shape)
    pictures = [np.ascontiguousarray(rgb[..., ::-1]) for rgb in frames[:: len(frames) // 20]]
    for bgr in pictures[:3]:
        model.predict(bgr, imgsz=side, classes=[0], device="cpu", verbose=False)
    torch.set_num_threads(core_count())  # Ultralytics leaves one core idle.
    began = time.monotonic()
    for bgr in pictures:
        model.predict(bgr, imgsz=side, classes=[0], device="cpu", verbose=False)
    return len(pictures) / (time.monotonic() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with street.mp4 and room.mp4")
    folder = parser.parse_args().folder
    setup = Setup("Benchmark", "Live", model_choice.prepare(DEFAULT_MODEL))
    for name, start_s in SCENES:
        for size_wh in SIZES:
            footage = read_frames(folder / name, None, start_s, start_s + SECONDS + 0.5)
            frames = [np.asarray(cv2.resize(frame.rgb, size_wh), np.uint8) for frame in footage]
            own, peer = ours(setup, frames), theirs(setup.models.detector.path, frames)
            print(
                f"{name} at {size_wh[0]} x {size_wh[1]}: {own:.1f} a second, predict {peer:.1f}: {own / peer:.2f} times"
            )


if __name__ == "__main__":
    main()
