"""What does each shortcut of `auto` cost in people, and save in the network's pixels?

    python -m benchmarks.shortcuts DATA [PART...]

DATA holds the test sets, and video/.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from detector.boxes import iou
from detector.detail import DEFAULT_RATE
from detector.finder import Finder
from detector.people import People
from detector.search.passes import Shortcut, find_in_frames, find_people
from detector.video import VideoFrame, read_frames
from models.catalogue import DEFAULT_MODEL
from models.engines.choice import open_engine
from models.engines.engine import TileBoxes
from models.weights import fetch
from training.datasets.reading import read_dataset
from training.evaluation.matching import match_picture
from training.evaluation.metrics import scores_of
from training.examples import examples_of

SHOWN_SCORE = 0.25
LONE_PEOPLE = 40


class Metered:
    """The default engine, counting what it is shown."""

    def __init__(self) -> None:
        self._engine, self.megapixels = open_engine(fetch(DEFAULT_MODEL), print), 0.0
        self.name, self.tile_side, self.gives_hints = self._engine.name, self._engine.tile_side, True

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[TileBoxes]:
        return self._engine.run(map(self._count, tiles), floor)

    def _count(self, tile: NDArray[np.uint8]) -> NDArray[np.uint8]:
        self.megapixels += tile.size / 3e6
        return tile


def photos(data: Path) -> None:
    for name, shortcut in (
        ("visdrone", Shortcut.HINTS),
        ("tinyperson", Shortcut.HINTS),
        ("coco-people", Shortcut.CLOSE_UP),
    ):
        examples = examples_of(read_dataset(data / name / "test"))
        for label, used in (("with", Shortcut.ALL), ("without", Shortcut.ALL & ~shortcut)):
            engine = Metered()
            found = [find_people(engine, example.pixels(), "auto", used) for example in examples]
            scores = scores_of(
                [match_picture(own.xyxy, own.score, x.people, x.ignore) for own, x in zip(found, examples, strict=True)]
            )
            figures = f"AP50 {scores.ap50:.3f}, recall {scores.max_recall:.3f}, {engine.megapixels / len(found):.1f} MP"
            print(f"{name} {label} {shortcut.name}: {figures}", flush=True)


def luck(data: Path) -> None:
    """The same 13 pictures, mirrored or less a few pixels at the top and left: how far AP50 moves by chance."""
    examples, engine = examples_of(read_dataset(data / "visdrone" / "test")), Metered()
    for used, (mirrored, cut) in product((Shortcut.ALL, Shortcut.NONE), ((False, 0), (True, 0), (False, 3), (True, 5))):
        matches = []
        for example in examples:
            rgb = example.pixels()[:, :: -1 if mirrored else 1]
            found = find_people(engine, rgb[cut:, cut:].copy(), "auto", used)
            xyxy = found.xyxy + cut
            if mirrored:
                xyxy[:, [2, 0]] = rgb.shape[1] - xyxy[:, [0, 2]]
            matches.append(match_picture(xyxy, found.score, example.people, example.ignore))
        print(f"visdrone, {used.name}, {mirrored=}, {cut=}: AP50 {scores_of(matches).ap50:.3f}", flush=True)


def _twelve_px(data: Path) -> list[NDArray[np.uint8]]:
    people = []
    for example in examples_of(read_dataset(data / "visdrone" / "test")):
        picture = Image.fromarray(example.pixels())
        people += [picture.crop(box) for box in example.people.tolist()]
    tallest = sorted(people, key=lambda person: -person.height)[:LONE_PEOPLE]
    return [np.asarray(person.resize((max(3, round(12 * person.width / person.height)), 12))) for person in tallest]


def lone(data: Path) -> None:
    """VisDrone's tallest people at 12 px, each alone on a noisy field of the colour around them."""
    random, engine, found = np.random.default_rng(0), Metered(), []
    for small in _twelve_px(data):
        field = np.median(small[[0, -1]][:, [0, -1]], axis=(0, 1)) + random.normal(0, 2, (736, 1248, 3))
        left, top = random.integers(20, (1200, 700))
        field[top : top + 12, left : left + small.shape[1]] = small
        truth, rgb = np.array([[left, top, left + small.shape[1], top + 12.0]]), field.clip(0, 255).astype(np.uint8)
        both = (find_people(engine, rgb, "auto", used) for used in (Shortcut.ALL, Shortcut.NONE))
        found.append([bool((iou(own.xyxy.astype(float), truth) >= 0.3).any()) for own in both])
    quick, full = np.array(found).T
    print(
        f"{LONE_PEOPLE} lone people: {quick.sum()} with shortcuts, {full.sum()} without, {(full & ~quick).sum()} lost"
    )


def _search(frames: list[VideoFrame], shortcuts: Shortcut) -> tuple[list[People], float]:
    engine, found = Metered(), []
    for batch, scene in Finder(fetch(DEFAULT_MODEL)).video_batches(iter(frames), "auto", DEFAULT_RATE):
        found += find_in_frames(engine, [frame.rgb for frame in batch], "auto", shortcuts, scene)
    return found, engine.megapixels / len(found)


def video(data: Path) -> None:
    """The share of the labelled people who have a box, and one that is shown, in the first minute of pets.mp4."""
    path = data / "video" / "pets.mp4"
    frames = list(read_frames(path, DEFAULT_RATE, 0, 60))
    labels = np.loadtxt(path.with_suffix(".gt.txt"), delimiter=",")
    labels[:, 4:6] += labels[:, 2:4]
    for used in (Shortcut.HINTS, Shortcut.ALL):
        found, megapixels = _search(frames, used)
        truth = (labels[labels[:, 0] == frame.index + 1, 2:6] for frame in frames)
        pairs = zip(truth, found, strict=True)
        best = np.concatenate([((iou(true, own.xyxy) >= 0.5) * own.score).max(1, initial=0) for true, own in pairs])
        shares = f"{np.mean(best > 0):.3f} with a box, {np.mean(best >= SHOWN_SCORE):.3f} shown"
        print(f"pets.mp4, {used.name}: {shares}; {megapixels:.2f} MP a frame", flush=True)


def lone_in_video(data: Path) -> None:
    """The same 12 px people, far apart on a real camera's lawn and road, for 30 s."""
    people, frames = _twelve_px(data), list(read_frames(data / "video" / "pets.mp4", DEFAULT_RATE, 0, 30))
    # Which step each frame shows, if any.
    ways: dict[str, Callable[[int], int | None]] = {
        "walk": lambda n: n % 22,
        "stand": lambda n: 0,
        "come and stop": lambda n: min(n, 8) if n > 4 else None,
    }
    for way, step_at in ways.items():
        pictures, truth = [], []
        for number, frame in enumerate(frames):
            rgb, boxes = frame.rgb.copy(), []
            for index, small in enumerate(people if (step := step_at(number)) is not None else []):
                left, top = 20 + 88 * (index % 8) + 3 * (step or 0), 330 + 50 * (index // 8)
                rgb[top : top + 12, left : left + small.shape[1]] = small
                boxes.append([left, top, left + small.shape[1], top + 12.0])
            pictures.append(frame._replace(rgb=rgb))
            truth.append(np.array(boxes))
        for used in (Shortcut.ALL, Shortcut.HINTS):
            pairs = zip(truth, _search(pictures, used)[0], strict=True)
            seen = np.array([iou(true, own.xyxy).max(1, initial=0) >= 0.3 for true, own in pairs if len(true)])
            print(
                f"12 px, {way}, {used.name}: {seen.any(0).sum()} people, {seen.mean():.3f} of their boxes", flush=True
            )


def main() -> None:
    parts = {part.__name__: part for part in (photos, luck, lone, video, lone_in_video)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(parts)}; by default all")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
