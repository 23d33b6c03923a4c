"""Accuracy and time of tinyspot and of its peers, in turn, each with every core.

    python -m benchmarks.detection FOLDER [--only NAME...] [--rounds N]

FOLDER holds images/ and a COCO annotations.json, or just photos, which are only timed. Each side warms up first. Our
time runs from a job's start to its last commit, so it covers copying, decoding, detection, posture, crops and the
database; a peer's covers reading and detection. With several rounds, the median is given.
"""

import argparse
import contextlib
import io
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from benchmarks.support import peers
from benchmarks.support.stages import stage_times
from detector.detail import Detail
from models.catalogue import DEFAULT_MODEL
from models.weights import fetch
from storage.store import Store
from workflows import model_choice
from workflows.detection import coco_output, jobs
from workflows.footage.inputs import gather
from workflows.samples import crowd
from workflows.worker.supervisor import supervised_worker

# Each picture's COCO boxes and scores, by file name.
Found = dict[str, list[tuple[list[float], float]]]
Side = Callable[[list[Path]], tuple[Found, float]]


def ap50(dataset: Path, boxes: Found) -> float:
    """By pycocotools, with ignore regions, and up to 2,000 boxes a picture."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(dataset / "annotations.json")
        results = [
            {"image_id": image["id"], "category_id": 1, "bbox": bbox, "score": score}
            for image in truth.dataset["images"]
            for bbox, score in boxes[image["file_name"]]
        ]
        run = COCOeval(truth, truth.loadRes(results), "bbox")
        run.params.iouThrs, run.params.maxDets = np.array([0.5]), [2000]
        run.params.areaRng, run.params.areaRngLbl = [[0, 1e12]], ["all"]
        run.evaluate()
        run.accumulate()
    return round(float(run.eval["precision"].mean()), 3)


def ours(detail: Detail, pictures: list[Path], model: str = DEFAULT_MODEL) -> tuple[Found, float]:
    request = jobs.Request("Benchmark", model_choice.prepare(model), detail)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        store, coco_path = Store(Path(scratch, "data")), Path(scratch, "found.json")

        def wait(job_id: int) -> int:
            while jobs.progress(store, job_id).waiting:
                time.sleep(0.1)
            return job_id

        with supervised_worker(store):
            wait(jobs.start(store, request, gather(crowd.write(Path(scratch)), store.folder)))
            # A byte after its end makes the first picture another file, which is then not known already.
            (twin := Path(scratch, pictures[0].name)).write_bytes(pictures[0].read_bytes() + b"\0")
            wait(jobs.start(store, request, gather([twin], store.folder)))
            began = time.perf_counter()
            job_id = wait(jobs.start(store, request, gather(pictures, store.folder)))
            seconds = time.perf_counter() - began
        coco_output.write_coco(store, job_id, coco_path)
        coco = json.loads(coco_path.read_text())
    boxes: Found = {image["file_name"]: [] for image in coco["images"]}
    for box in coco["annotations"]:
        boxes[coco["images"][box["image_id"] - 1]["file_name"]].append((box["bbox"], box["score"]))
    return boxes, seconds


def theirs(find: peers.Find, pictures: list[Path]) -> tuple[Found, float]:
    find(pictures[0])
    began = time.perf_counter()
    return {path.name: find(path) for path in pictures}, time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    names = ["auto", "finest", *peers.PEERS]
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    is_labelled = (options.folder / "annotations.json").exists()
    files = (options.folder / "images" if is_labelled else options.folder).iterdir()
    pictures = sorted(path for path in files if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    weights = fetch(DEFAULT_MODEL).path
    sides: dict[str, Side] = {
        name: partial(theirs, peers.PEERS[name](weights, pictures)) if name in peers.PEERS else partial(ours, name)
        for name in options.only
    }
    rounds = [{name: side(pictures) for name, side in sides.items()} for _ in range(options.rounds)]
    ms = {name: [round(each[name][1] / len(pictures) * 1e3) for each in rounds] for name in sides}
    for name, own in ms.items():
        row = {"name": name, "ap50": ap50(options.folder, rounds[0][name][0]) if is_labelled else None}
        ratio = statistics.median(own) / statistics.median(ms[options.only[0]])
        print(
            json.dumps(row | {"ms": statistics.median(own), "rounds": own, f"times_{options.only[0]}": round(ratio, 2)})
        )
    if "auto" in sides:
        print(json.dumps(stage_times(pictures)))


if __name__ == "__main__":
    main()
