"""Tracking quality, speed and memory, from the output of `tinyspot detect`.

Run as `python -m benchmarks.tracking ../shared/data/video [PART...]`, with nothing else busy.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray
from trackers.eval import compute_identity_metrics

from benchmarks.support.watched import watch_detect
from detector.boxes import iou
from detector.video import probe, read_frames
from models.opencv import cv2

SHOWN_SCORE = 0.25
# Rows are (track, x1, y1, x2, y2, score), by frame index.
Boxes = dict[int, NDArray[np.float64]]


class Result(NamedTuple):
    boxes: Boxes
    seconds: float
    worker_mb: int


def detect(video: Path, *options: str) -> Result:
    """In a new data folder. The time is the whole command's, with its start."""
    with tempfile.TemporaryDirectory() as scratch:
        coco_path = Path(scratch) / "found.json"
        cost = watch_detect(Path(scratch), video, "--coco", coco_path, *options)
        coco = json.loads(coco_path.read_bytes())
    rows = defaultdict(list)
    for found in coco["annotations"]:
        x, y, width, height = found["bbox"]
        rows[found["image_id"]].append((found["track_id"], x, y, x + width, y + height, found["score"]))
    boxes = {one["frame_index"]: np.reshape(rows[one["id"]], (-1, 6)) for one in coco["images"]}
    return Result(boxes, cost.seconds, cost.worker_mb)


def truth_of(video: Path) -> Boxes:
    table = np.loadtxt(video.with_suffix(".gt.txt"), delimiter=",")
    table[:, 4:6] += table[:, 2:4]
    return {int(number) - 1: table[table[:, 0] == number, 1:7] for number in np.unique(table[:, 0])}


def idf1(truth: Boxes, found: Boxes) -> float:
    shown = [found[index][found[index][:, 5] >= SHOWN_SCORE] for index in truth]
    overlaps = [iou(true[:, 1:5], boxes[:, 1:5]) for true, boxes in zip(truth.values(), shown, strict=True)]
    ids = ([boxes[:, 0].astype(int) for boxes in frames] for frames in (truth.values(), shown))
    return float(compute_identity_metrics(next(ids), next(ids), overlaps)["IDF1"])


def describe_cards(truth: Boxes, found: Boxes) -> str:
    """Cards come by score. Each stands for the one person whom most of its boxes show, if most show one."""
    best: dict[float, float] = defaultdict(float)
    shows: dict[float, Counter[float | None]] = defaultdict(Counter)
    for index, boxes in found.items():
        for box, overlap in zip(boxes, iou(boxes[:, 1:5], truth[index][:, 1:5]), strict=True):
            best[box[0]] = max(best[box[0]], box[5])
            shows[box[0]][truth[index][overlap.argmax(), 0] if overlap.max() >= 0.5 else None] += 1
    cards = [track for track in sorted(best, key=lambda track: -best[track]) if best[track] >= SHOWN_SCORE]
    people = [shows[track].most_common(1)[0][0] for track in cards]
    covered, everyone = set(people) - {None}, set(np.concatenate(list(truth.values()))[:, 0])
    needed = max((people.index(person) + 1 for person in covered), default=0)
    return (
        f"{len(covered)} of {len(everyone)} people, within the first {needed} cards; "
        f"{len(cards)} cards score {SHOWN_SCORE} or more, of {len(best)}"
    )


def write(path: Path, frames: Iterable[NDArray[np.uint8]], rate: int = 25) -> Path:
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", rate, options={"crf": "20", "preset": "veryfast"})
        for number, rgb in enumerate(frames):
            if not number:
                stream.height, stream.width = rgb.shape[:2]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        file.mux(stream.encode())
    return path


def pictures(video: Path, times: int = 1) -> Iterator[NDArray[np.uint8]]:
    return (frame.rgb for frame in chain.from_iterable(read_frames(video, None) for _ in range(times)))


def pace(video: Path) -> str:
    length_s, seconds = probe(video).duration_s, detect(video).seconds
    return f"{length_s:.0f} s of video in {seconds:.0f} s, {length_s / seconds:.2f} times as fast as it plays"


def identity(folder: Path, _: Path) -> None:
    for video in (folder / "street.mp4", folder / "pan.mp4"):
        print(f"{video.name}, every frame: IDF1 {idf1(truth_of(video), detect(video, '--every-frame').boxes):.3f}")


def cards(folder: Path, scratch: Path) -> None:
    street, random = folder / "street.mp4", np.random.default_rng(0)
    print(f"street.mp4: {describe_cards(truth_of(street), detect(street).boxes)}")
    dark = ((rgb * 0.25 + random.normal(0, 6, rgb.shape)).clip(0, 255).astype(np.uint8) for rgb in pictures(street))
    found = detect(write(scratch / "dark.mp4", dark)).boxes
    print(f"street.mp4 at a quarter of the light, with noise of 6 levels: {describe_cards(truth_of(street), found)}")


def speed(folder: Path, scratch: Path) -> None:
    print(f"room.mp4: {pace(folder / 'room.mp4')}")
    square = np.array(cv2.resize(next(pictures(folder / "pan.mp4")), (1920, 1080)), np.uint8)

    def with_walkers(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        square[-120:, :160] = cv2.resize(rgb, (160, 120), interpolation=cv2.INTER_AREA)
        return square

    video = write(scratch / "fixed.mp4", map(with_walkers, pictures(folder / "street.mp4", 4)))
    print(f"1080p, a fixed camera over a busy square: {pace(video)}")


def memory(folder: Path, scratch: Path) -> None:
    videos = (write(scratch / f"{times}.mp4", pictures(folder / "street.mp4", times)) for times in (2, 20))
    short, long = (detect(video).worker_mb for video in videos)
    print(f"Worker's peak: {short} MB, and {long} MB for ten times the length: {long / short:.2f}")


def main() -> None:
    parts = {part.__name__: part for part in (identity, cards, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with street.mp4, pan.mp4, room.mp4 and their labels")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(parts)}; by default all")
    options = parser.parse_args()
    detect(options.folder / "street.mp4", "--end", "0.1")  # Builds the engines, which is done once on a machine.
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts or parts:
            parts[name](options.folder, Path(scratch))


if __name__ == "__main__":
    main()
