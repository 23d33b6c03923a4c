"""A data folder with something on every page, and a long name wherever users give one."""

import time
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from detector.people import People
from models.weights import fetch
from storage.queries.filters import Filter
from storage.queries.video import recordings
from tests.browser.driving import crowd
from tests.support import audited, learning, studied
from tests.support.fixtures import act, painted, record, seed
from tests.workflows.ground.flights import box_at, drone_photo
from workflows import library, model_choice, tasks
from workflows.compare import running
from workflows.compare import task as comparisons
from workflows.compare.predictions import Predictions
from workflows.compare.result import ComparisonRequest
from workflows.exchange import export_task, exporting
from workflows.footage.pictures import data_url
from workflows.ground import upkeep
from workflows.live.status_files import StatusWriter
from workflows.video import occupancy, zones

LONG = "northharbourbreakwaterandlighthouse" * 2


def walker(number):
    return 10 + 30 * number, 100, 25 + 30 * number, 140, 0.8


def _compare(store, weights_folder):
    """The boxes are given, so no network runs."""
    collection = [learning.photo(store, number, "Complete") for number in range(2)][-1].collection
    found = {
        number: People(np.float32(learning.blocks(number)), np.full(8, 0.8, np.float32), np.zeros((8, 0), np.float16))
        for number in range(2)
    }
    request, folder = ComparisonRequest(["yolo11n", LONG], collection), store.folder.parent / "compared"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
        weights = {"yolo11n": (stock := fetch("yolo11n")), LONG: replace(stock, sha256="0" * 64)}
        patch.setattr(running, "_distinct", lambda *_: weights)
        predictions = dict.fromkeys(request.models, Predictions("none", [], found, {0: 1.0}, {}))
        patch.setattr(running, "_predictions", lambda *_: predictions)
        comparisons.save_finished(store, request, running.run(store, request, folder, lambda *_: None), folder)


def fill(store, weights_folder):
    """The newest collection, which the pages open on, has it all."""
    _compare(store, weights_folder)
    design = studied.design_of(title=LONG, seeds=2)
    studied.finished_study(store, design, studied.made_up_runs(design, studied.as_published))

    collection = audited.audited(store, store.folder.parent / "survey", name=f"{LONG}.png", capture=LONG).collection
    library.rename(store, collection, None, LONG)
    photo = seed(store, crowd(44), collection=LONG, name=f"{LONG}.png", size_wh=(1280, 960))
    for kind, box in zip(("confirm", "reject", "unsure"), photo.boxes, strict=False):
        act(store, kind, photo.frame, box)
    drone_photo(store, f"{LONG}.jpg", 0, [box_at(320, 240)], collection=LONG)
    upkeep.catch_up(store, collection)

    video = record(store, {1: walker}, name=f"{LONG}.mp4", collection=LONG)
    with store.db.read() as db:
        camera = recordings.get(db, video.source).camera_id
    zones.save(store, camera, [zones.Zone(name=LONG, watched=True, points=[(0, 0.3), (1, 0.3), (1, 1), (0, 1)])])
    occupancy.catch_up(store)

    model_choice.choose(store, learning.made_up_model(store, title=LONG, collections=[collection]).name, collection)
    tasks.perform(store, export_task.start(store, exporting.Export("csv", Filter()), LONG, None))
    return camera


def show_camera(store, camera):
    """As a watched camera reports."""
    writer, box, jpeg = StatusWriter(store, LONG), walker(3), BytesIO()
    Image.fromarray(painted((320, 240), [box])).save(jpeg, "JPEG")
    entry = {"serial": 1, "zone": LONG, "score": 0.8, "size": 40, "text": f"someone entered {LONG}", "down": False}
    # One that is starting may be silent for minutes.
    writer.post(fps=5, model=LONG, size=(320, 240), zones=[], cameraId=camera, entries=[entry | {"at": time.time()}])
    person = {"xyxy": box[:4], "score": 0.8, "track": 1, "state": "waiting", "posture": "standing"}
    writer.show({"picture": data_url(jpeg.getvalue()), "at": time.time(), "boxes": [person]})
