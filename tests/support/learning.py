"""Frames of small painted blocks, which stock weights take for nobody and a few steps of training can learn."""

import json
import shutil
import threading
import uuid
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

from tests.support.fixtures import act, painted, seed
from training.evaluation.held_out import HeldOutCheck
from training.evaluation.metrics import Scores
from training.trainer.outcome import Cluster, TrainingOutcome
from workflows import model_choice
from workflows.labelled.pictures import PARTS, PartSize
from workflows.learn import search
from workflows.train import registry
from workflows.train.comparison import HoldoutComparison

SIZE = (192, 128)


def blocks(number):
    """Eight people, placed differently for each number."""
    shifts = np.random.default_rng(number).integers(4, 30, (8, 2)).tolist()
    places = [(48 * (index % 4) + dx, 64 * (index // 4) + dy) for index, (dx, dy) in enumerate(shifts)]
    return [(x, y, x + 8, y + 16) for x, y in places]


def photo(store, number, collection="Beach", complete=True):
    """With everyone confirmed."""
    taken_at = datetime(2026, 5, 3) + timedelta(minutes=number)
    boxes = [(*box, 0.9) for box in blocks(number)]
    seeded = seed(store, boxes, collection=collection, name=f"{number}.png", size_wh=SIZE, taken_at=taken_at)
    act(store, "confirm", seeded.frame, *seeded.boxes)
    if complete:
        act(store, "complete", seeded.frame)
    return seeded


def data_set(folder, numbers):
    """In COCO's format, with four pictures to a capture."""
    (folder / "images").mkdir(parents=True)
    coco = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "person"}]}
    for number in numbers:
        Image.fromarray(painted(SIZE, blocks(number))).save(folder / "images" / f"{number}.png")
        coco["images"].append({"id": number, "file_name": f"{number}.png", "source": f"flight {number // 4}"})
        for x, y, _, _ in blocks(number):
            label = {"id": len(coco["annotations"]), "image_id": number, "category_id": 1, "bbox": [x, y, 8, 16]}
            coco["annotations"].append(label)
    (folder / "annotations.json").write_text(json.dumps(coco))
    return folder


def brief_recipe(store, steps):
    (store.folder / "recipes").mkdir(exist_ok=True)
    (store.folder / "recipes/brief.yaml").write_text(
        f"{{steps: {steps}, batch: 4, crop: 96, enlargement: 2, checks: 2, base_rate: 0.008}}"
    )
    return "brief"


def made_up_model(store, verdict="better", title="Beach", collections=(), shown=()):
    """A kept model's row and scores. Its file is no network."""
    old, new = (Scores(ap50, 0.5, 0.5, 0.5, 0.3, 0.9, 40, 5) for ap50 in (0.2, 0.6))
    outcome = TrainingOutcome(
        new, [Cluster(8, 16, 1)], 0.9, 2, [], [], None, 10, 4, 5, "cpu", False, [(1, 2)], [(1, 0.6)]
    )
    sizes, comparison = dict.fromkeys(PARTS, PartSize(5, 40)), HoldoutComparison(old, new, 3, 1, verdict)
    record = registry.Record(
        "yolo11n", "yolo11n", "quick", title, list(collections), [], sizes, [], [], outcome, comparison
    )
    return registry.register(store, uuid.uuid4().bytes, title, record, shown=shown)


def learned_model(store, weights_folder, collection, in_place_of="yolo11n"):
    """As a round ends. Its file is the stock model's."""
    record = replace(made_up_model(store).record, collections=[collection], on_verdicts=HeldOutCheck(9, 9, 1, 0, True))
    model = registry.register(store, f"{in_place_of}".encode(), "Beach", record)
    shutil.copyfile(weights_folder / "yolo11n.pt", model_choice.file_of(store, model.name))
    assert model_choice.adopt_learned(store, collection, model.name, in_place_of, in_place_of != "yolo11n")
    search.start(store, collection, search.Lineage(model.name, "yolo11n"))
    return model


@contextmanager
def served(folder):
    """Yields the address of a server on this machine, and the list of paths that it is asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
