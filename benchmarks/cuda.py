"""A graphics card's accuracy and speed, against the CPU and its peers, and training on it.

    TINYSPOT_CACHE=FOLDER python -m benchmarks.cuda WEIGHTS DATASET [--train SET...] [--only PART...]

DATASET holds images/ and a COCO annotations.json, and each SET has three such folders: train, val and test. The status
is 1 if the card and the CPU differ by over 0.01 AP50. `--device cpu` takes the card's code through its paces.

It needs torch, torchvision, ultralytics, opencv, pillow, pydantic and cachetools. With tinyspot's other
libraries, times run from file to stored boxes. Without them, it names what it left out.
"""

import argparse
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import fmean

import torch

from benchmarks.support import peers
from benchmarks.support.bare import FRAME_RATE, absent, ap50, labelled, panned, read
from detector.crops import Pixels
from detector.detail import Detail
from detector.finder import BATCH_BYTES, BATCH_FRAMES, Finder
from models.engines.choice import open_engine
from models.engines.engine import Engine, Notify
from models.engines.gpu.engine import GpuEngine, Setting
from models.engines.torch_engine import TorchEngine
from models.networks.loading import load_network
from models.weights import Weights, fetch
from training.trainer.outcome import TrainingProgress
from training.trainer.recipe import load_recipe
from training.trainer.run import train

PARTS = ("accuracy", "peers", "video", "training")
MOST_GAP = 0.01
PHOTOS_AT_ONCE = 6
VIDEOS: list[tuple[str, tuple[int, int], Detail, int]] = [
    ("1080p", (1920, 1080), "standard", 300),
    ("1080p", (1920, 1080), "auto", 120),
    ("4K", (3840, 2160), "auto", 30),
]
TO_STORE = "alembic av dbos imagecodecs pillow_heif platformdirs sklearn sqlalchemy tifffile trackers".split()  # noqa: SIM905
PLAIN = {"attention": "none", "p2": False, "box_loss": "ciou", "kmeans": False, "super_resolution": False}


def without_a_card(weights: Weights, notify: Notify) -> Engine:
    return GpuEngine(load_network(weights), "cpu", Setting("the card's code on the CPU", paints=True))


def on_cpu(weights: Weights, notify: Notify) -> Engine:
    if absent("openvino", "nncf"):
        return TorchEngine(load_network(weights), "cpu")
    from models.engines.openvino_cache import open_openvino

    return open_openvino(weights, notify, "")


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def accuracy(finder: Finder, weights: Weights, dataset: Path) -> bool:
    sides = finder, Finder(weights, print, on_cpu)
    own, reference = (ap50(labelled(dataset), partial(side.find, detail="auto")) for side in sides)
    print(
        f"AP50 {own:.3f} on {finder.engine_name}, and {reference:.3f} on {sides[1].engine_name} (target: within 0.01)"
    )
    return abs(own - reference) <= MOST_GAP


def against_peers(finder: Finder, weights: Weights, pictures: list[Path], device: str) -> None:
    if lacking := absent(*TO_STORE):
        print(f"Photos: from file to boxes. Posture, crops and storing are left out, for lack of {lacking}.")
        with ThreadPoolExecutor(PHOTOS_AT_ONCE) as pool:
            search = partial(pool.map, lambda path: finder.find(read(path), "auto"), pictures)
            _, own = (seconds(lambda: list(search())) for _ in range(2))
    else:
        from benchmarks.support.stored import stored_seconds

        print("Photos: from file to stored boxes.")
        own = stored_seconds(weights, pictures, "auto")
    others = {"Ultralytics at our enlargement": (peers.ultralytics_enlarged(weights.path, pictures, device), 2)}
    if absent("sahi"):
        print("SAHI is left out: it is not installed.")
    else:
        others["SAHI"] = peers.sahi(weights.path, 320, device), 20
    for name, (find, target) in others.items():
        find(pictures[0])
        theirs = sum(seconds(partial(find, path)) for path in pictures)
        print(f"{theirs / own:.1f} times the speed of {name}, at {1000 * own / len(pictures):.0f} ms (target {target})")


def tracked_seconds(finder: Finder, frames: list[Pixels], detail: Detail) -> float:
    """As in a job, one batch is tracked while the next is searched."""
    count = min(BATCH_FRAMES, BATCH_BYTES // frames[0].nbytes)
    batches = [frames[start : start + count] for start in range(0, len(frames), count)]
    search, tracker = partial(finder.find_in_video, detail=detail), None
    if not absent("trackers"):
        from detector.tracking import Tracker

        tracker = Tracker()
    for batch in batches[:3]:
        search(batch)
    began = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        for number, people in enumerate(people for found in pool.map(search, batches) for people in found):
            if tracker:
                tracker.update(number / FRAME_RATE, frames[number], people)
    return time.perf_counter() - began


def video(finder: Finder, weights: Weights, picture: Path, length_s: float) -> None:
    lacking = absent(*TO_STORE)
    left_out = f"Decoding, {'tracking, ' * bool(absent('trackers'))}posture and storing are left out"
    if lacking:
        print(f"Video: from frames to boxes. {left_out}, for lack of {lacking}.")
    for name, size_wh, detail, target in VIDEOS:
        frames = panned(read(picture), size_wh, max(2, round(length_s * target)))
        rates = f"{len(frames) / tracked_seconds(finder, frames, detail):.1f} frames a second"
        if not lacking:
            from benchmarks.support.stored import video_seconds

            rates += (
                f" tracked, and {len(frames) / video_seconds(weights, frames, detail):.1f} from file to stored boxes"
            )
        print(f"{name} at {detail}: {rates} (target {target})")


def training(
    weights: Weights, folder: Path, recipe_name: str, minutes: float, opener: Callable[[Weights, Notify], Engine]
) -> None:
    parts, optimized = [labelled(folder / part) for part in ("train", "val", "test")], load_recipe(recipe_name)
    for name, recipe in (("plain", optimized.but(**PLAIN)), ("optimized", optimized)):
        with tempfile.TemporaryDirectory() as scratch, Busy() as busy:
            out = Path(scratch, "model.pt")
            done = train(parts[0], parts[1], recipe, weights, out, Path(scratch), minutes, busy.note)
            score = ap50(parts[2], partial(Finder(fetch(str(out)), print, opener).find, detail="auto"))
        rate = done.steps * done.batch * recipe.accumulation / done.seconds
        share = f"{fmean(busy.percents):.0f}% of the time" if busy.percents else "for a share that was not measured"
        print(
            f"{folder.name}, {name}: AP50 {score:.3f} after {done.steps} steps on {done.device}, at {rate:.0f} crops "
            f"a second. The card was busy {share} (target 80%)"
        )


class Busy(threading.Thread):
    """The card's load as its driver gives it, from the first step to the last."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.percents: list[int] = []
        self._is_training, self._ended = False, threading.Event()

    def note(self, progress: TrainingProgress) -> None:
        self._is_training = progress.note == "Training"

    def run(self) -> None:
        with suppress(Exception):  # No card, or no nvidia-ml-py.
            while not self._ended.wait(0.2):
                if self._is_training:
                    self.percents.append(torch.cuda.utilization())

    def __enter__(self) -> "Busy":
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weights", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--device", choices=("cuda", "mps", "cpu"), default="cuda")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seconds", type=float, default=2, help="that each video would take at its target")
    parser.add_argument("--train", nargs="+", type=Path, default=[], metavar="SET")
    parser.add_argument("--recipe", default="full")
    parser.add_argument("--minutes", type=float, default=3, help="for each training")
    options = parser.parse_args()
    if options.device != "cpu":
        os.environ["TINYSPOT_ENGINE"] = options.device  # So that nothing falls back to the CPU.
    opener = without_a_card if options.device == "cpu" else open_engine
    weights, pictures = fetch(str(options.weights)), sorted((options.dataset / "images").iterdir())
    finder = Finder(weights, print, opener)
    agrees = "accuracy" not in options.only or accuracy(finder, weights, options.dataset)
    if "peers" in options.only:
        against_peers(finder, weights, pictures, options.device)
    if "video" in options.only:
        video(finder, weights, pictures[0], options.seconds)
    if "training" in options.only:
        for folder in options.train:
            training(weights, folder, options.recipe, options.minutes, opener)
        if not options.train:
            print("Training is left out: --train names no set.")
    sys.exit(not agrees)


if __name__ == "__main__":
    main()
