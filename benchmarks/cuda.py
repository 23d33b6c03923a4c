"""The CUDA engine's checks and speeds. It needs only torch, torchvision, ultralytics and opencv, and SAHI as a peer.

    TINYSPOT_CACHE=FOLDER python -m benchmarks.cuda WEIGHTS DATASET

DATASET holds images/ and a COCO annotations.json. The status is 1 if the card and the CPU differ by over 0.01 AP50.
`--device cpu` takes the same batching code through its paces without a card.
"""

import argparse
import json
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.support import peers
from detector.detail import Detail
from detector.search.passes import find_in_frames, find_people
from models.engines.torch_engine import TorchEngine
from models.networks.yolo import load_yolo
from models.weights import fetch
from training.evaluation.matching import match_picture
from training.evaluation.metrics import scores_of

MOST_GAP = 0.01
PAN_PX = 7  # The camera moves, so no tile is spared for being unchanged.


def read(path: Path) -> NDArray[np.uint8]:
    return np.asarray(Image.open(path).convert("RGB"))


def ap50(engine: TorchEngine, dataset: Path) -> float:
    coco, matches = json.loads((dataset / "annotations.json").read_bytes()), []
    for image in coco["images"]:
        labels = [label for label in coco["annotations"] if label["image_id"] == image["id"]]
        xyxy = np.array([label["bbox"] for label in labels], np.float32).reshape(-1, 4)
        xyxy[:, 2:] += xyxy[:, :2]
        crowd = np.array([bool(label.get("iscrowd")) for label in labels], np.bool_)
        found = find_people(engine, read(dataset / "images" / image["file_name"]), "auto")
        matches.append(match_picture(found.xyxy, found.score, xyxy[~crowd], xyxy[crowd]))
    return scores_of(matches).ap50


def frames_a_second(engine: TorchEngine, picture: Path, detail: Detail, batches: int, frames: int) -> float:
    rgb = np.asarray(Image.open(picture).convert("RGB").resize((1920, 1080)))
    batch = [np.roll(rgb, PAN_PX * number, axis=1) for number in range(frames)]
    find_in_frames(engine, batch, detail)
    began = time.perf_counter()
    for _ in range(batches):
        find_in_frames(engine, batch, detail)
    return batches * frames / (time.perf_counter() - began)


def times_sahi(engine: TorchEngine, weights: Path, pictures: list[Path], device: str) -> float:
    find = peers.sahi(weights, 320, device)
    find(pictures[0])
    began = time.perf_counter()
    for path in pictures:
        find(path)
    between = time.perf_counter()
    for path in pictures:
        find_people(engine, read(path), "auto")
    return (between - began) / (time.perf_counter() - between)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weights", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--batches", type=int, default=10, help="of 1080p frames to time; 0 times nothing")
    parser.add_argument("--frames", type=int, default=12, help="in a batch")
    options = parser.parse_args()
    weights, pictures = fetch(str(options.weights)), sorted((options.dataset / "images").iterdir())
    engine = TorchEngine(load_yolo(weights), options.device)
    own, reference = (ap50(each, options.dataset) for each in (engine, TorchEngine(load_yolo(weights), "cpu")))
    print(f"AP50 {own:.3f} in batches on {engine.name}, and {reference:.3f} tile by tile on the CPU", flush=True)
    if options.batches:
        targets: dict[Detail, int] = {"standard": 300, "auto": 60}
        for detail, target in targets.items():
            rate = frames_a_second(engine, pictures[0], detail, options.batches, options.frames)
            print(f"1080p at {detail}: {rate:.1f} frames a second (target {target})", flush=True)
        if find_spec("sahi"):
            print(f"{times_sahi(engine, weights.path, pictures, options.device):.1f} times SAHI's speed (target 5)")
        else:
            print("SAHI is not installed, so it was not timed.")
    sys.exit(abs(own - reference) > MOST_GAP)


if __name__ == "__main__":
    main()
