"""How good is a model after minutes of training, and does it still find ordinary people?

It runs `tinyspot train` on a set's train and val, then `tinyspot detect` with the file alone on each test set, and
prints a JSON line for each, with the stock model's AP50 beside it. For the set's own test it times both, from start to
exit, with their engines built. Run it on a quiet machine: the clock ends training.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.support.watched import watch_detect
from models.catalogue import DEFAULT_MODEL
from training.datasets.reading import read_dataset
from training.evaluation.matching import match_picture
from training.evaluation.metrics import Scores, scores_of
from training.examples import examples_of


def tinyspot(data: Path, *arguments: object) -> None:
    environment = os.environ | {"TINYSPOT_DATA": str(data)}
    command = [sys.executable, "-m", "tinyspot", *map(str, arguments)]
    subprocess.run(command, env=environment, stdout=sys.stderr, check=True)


def score(model: object, test: Path, data: Path) -> Scores:
    tinyspot(data, "detect", test / "images", "--model", model, "--coco", data / "found.json")
    coco = json.loads((data / "found.json").read_bytes())
    names = {image["id"]: Path(image["file_name"]).name for image in coco["images"]}
    found = defaultdict(list)
    for box in coco["annotations"]:
        x, y, width, height = box["bbox"]
        found[names[box["image_id"]]].append((x, y, x + width, y + height, box["score"]))
    matches = []
    for example in examples_of(read_dataset(test)):
        rows = np.array(found[Path(example.name).name], np.float32).reshape(-1, 5)
        matches.append(match_picture(rows[:, :4], rows[:, 4], example.people, example.ignore))
    return scores_of(matches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="a folder with train, val and test")
    parser.add_argument("others", type=Path, nargs="*", help="further test sets, such as one of ordinary people")
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, began = Path(name), time.monotonic()
        model = scratch / "tuned.pt"
        sets = ("--dataset", options.site / "train", "--val", options.site / "val")
        tinyspot(scratch / "training", "train", *sets, "--minutes", options.minutes, "--out", model)
        print(json.dumps({"minutes_in_all": round((time.monotonic() - began) / 60, 1)}), flush=True)
        for index, test in enumerate([options.site / "test", *options.others]):
            tuned = score(model, test, scratch / f"tuned {index}")
            stock = score(DEFAULT_MODEL, test, scratch / f"stock {index}")
            figures = {name: round(value, 3) for name, value in (asdict(tuned) | {"stock_ap50": stock.ap50}).items()}
            print(json.dumps({"set": str(test), **figures}), flush=True)
        images = options.site / "test" / "images"
        tuned_s = watch_detect(scratch / "tuned timed", images, "--model", model).seconds
        stock_s = watch_detect(scratch / "stock timed", images, "--model", DEFAULT_MODEL).seconds
        print(json.dumps({"detect_s": round(tuned_s, 1), "times_stock": round(tuned_s / stock_s, 1)}))


if __name__ == "__main__":
    main()
