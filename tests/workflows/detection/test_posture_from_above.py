"""The same street, in photos that record different pitches."""

from importlib.metadata import distribution

import pytest
from PIL import Image
from sqlalchemy import select

from models.weights import fetch
from storage.schema import boxes
from tests.detector.ground.made_up import metadata
from tests.support.fixtures import act, box_rows
from workflows.detection import jobs
from workflows.detection.analyser import Analyser
from workflows.detection.late_posture import read_confirmed
from workflows.detection.networks import Networks
from workflows.footage.inputs import gather
from workflows.model_choice import Models


@pytest.fixture(scope="module")
def networks():
    return Networks()


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(("pitch", "posture"), [("-89.9", "unknown"), ("-45", "standing")])
def test_posture_is_unknown_straight_down(store, weights_folder, networks, tmp_path, monkeypatch, late, pitch, posture):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    with Image.open(distribution("ultralytics").locate_file("ultralytics/assets/bus.jpg")) as bus:
        bus.resize((405, 540)).save(tmp_path / "bus.jpg", **metadata(gps={}, GimbalPitchDegree=pitch))
    models = Models(fetch("yolo11n"), None if late else fetch("yolo11n-pose"))
    jobs.start(store, jobs.Request("Bus", models, "640", jobs.Sampling()), gather([tmp_path / "bus.jpg"], store.folder))
    Analyser(store, networks).process(1)
    with store.db.read() as db:
        man = db.execute(select(boxes).where(boxes.c.x1.between(100, 120), boxes.c.score > 0.5)).one()
    if late:
        act(store, "confirm", man.frame_id, man.id)
        read_confirmed(store, networks)
    assert [(row.read_posture, row.posture) for row in box_rows(store, man.id)] == [(posture, posture)]
    act(store, "posture", man.frame_id, man.id, value="lying")
    read_confirmed(store, networks)
    assert [row.posture for row in box_rows(store, man.id)] == ["lying"]
