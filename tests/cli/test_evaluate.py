import json
import shutil
from pathlib import Path

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from cli.main import main
from detector.detail import DEFAULT_DETAIL
from models.tuning import Tuning, write_tuning
from models.weights import fetch
from storage.errors import NotFound
from storage.media import hashed
from tests.support.fixtures import act, record
from tests.support.learning import data_set, photo
from tests.support.street import street
from workflows import confidence, library
from workflows.compare import scored_pictures, task
from workflows.detection import jobs
from workflows.detection.analyser import Analyser
from workflows.detection.coco_output import write_coco
from workflows.detection.networks import Networks
from workflows.footage.inputs import gather
from workflows.labelled.pictures import key_of
from workflows.model_choice import Models
from workflows.train import registry

MANUAL = Path(__file__).parents[2] / "docs/compare.md"


@pytest.fixture(autouse=True)
def data(store, monkeypatch, weights_folder):
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    monkeypatch.setenv("TINYSPOT_ENGINE", "pytorch")


def evaluate(tmp_path, *arguments, status=0):
    assert main(["evaluate", *map(str, arguments), "--json", str(tmp_path / "scores.json")]) == status
    return json.loads((tmp_path / "scores.json").read_text())


def detected(store, folder, coco):
    """What `detect --coco` does, less the worker's process and posture."""
    inputs = gather([folder], store.folder)
    request = jobs.Request("Street", Models(fetch("yolo11n")), DEFAULT_DETAIL, jobs.Sampling())
    job_id, analyser = jobs.start(store, request, inputs), Analyser(store, Networks())
    for file_id in range(1, len(inputs.files) + 1):
        analyser.process(file_id)
    write_coco(store, job_id, coco)
    return json.loads(coco.read_text())["annotations"]


def test_ap50_is_pycocotools_on_what_detect_writes(store, tmp_path, capsys):
    folder = street(tmp_path / "set")
    (row,) = evaluate(tmp_path, folder)
    assert "6 people in 2 pictures" in capsys.readouterr().out
    found, truth = detected(store, folder / "images", tmp_path / "found.json"), COCO(folder / "annotations.json")
    reference = COCOeval(truth, truth.loadRes(found), "bbox")
    reference.evaluate()
    reference.accumulate()
    precision = reference.eval["precision"][:, :, 0, 0, -1]
    assert 0 < row["ap50"] < 1
    assert (row["ap50"], row["ap50_95"]) == pytest.approx((precision[0].mean(), precision.mean()))
    scores = [score for place in (0, 1) for score in scored_pictures.boxes(store, 1, place)["models"][0]["score"]]
    assert sorted(scores) == pytest.approx(sorted(box["score"] for box in found), abs=1e-6)
    assert (row["model"], row["threshold"], row["ap50_interval"]) == ("yolo11n", 0.25, None)
    assert 0 < row["f1"] <= row["best_f1"] and 0.5 <= row["mean_iou"] <= 1
    assert row["people_by_size"] == {"2-8": 0, "8-12": 0, "12-20": 2, "20-32": 0, "32+": 4}
    assert [name for name in row if f"`{name}`" not in MANUAL.read_text(encoding="utf-8")] == []
    assert 2e6 < row["parameters"] < 3e6 < row["file_bytes"] and row["fps"] > 0

    (collection,) = library.collections(store)
    confidence.use(store, row["sha256"], None, 0.99)
    assert confidence.of_collection(store, collection) == 0.99
    assert task.result_of(store, task.listed(store)[0]).rows[0].figures.in_use.recall == 0


@pytest.mark.slow
def test_two_files_of_one_name_on_a_zip_with_a_broken_picture(store, tmp_path, weights_folder, capsys):
    folder = data_set(tmp_path / "set", range(6))
    (folder / "images/5.png").write_bytes((folder / "images/5.png").read_bytes()[:200])
    archive = shutil.make_archive(str(tmp_path / "labelled"), "zip", folder)
    files = [tmp_path / run / "best.pt" for run in "ab"]
    for file in files:
        file.parent.mkdir()
        shutil.copyfile(weights_folder / "yolo11n.pt", file)
    write_tuning(files[1], Tuning(network="stock", enlargement=1, largest_px=30))
    models = [word for file in (*files, "yolo11n") for word in ("--model", file)]
    stock, tuned = evaluate(tmp_path, archive, *models, "--detail", "640", status=1)
    said = capsys.readouterr()
    assert [line.partition(":")[0].removeprefix("images/") for line in said.err.splitlines()] == ["5.png"]
    assert [stock["model"], tuned["model"]] == [str(file) for file in files]
    assert (stock["pictures"], stock["learnt"], tuned["learnt"]) == (5, 0, None)
    assert "was trained elsewhere" in said.out
    assert tuned["parameters"] == 2 * stock["parameters"]
    (difference,) = tuned["differences"]
    assert difference["interval"][0] <= difference["ap50"] <= difference["interval"][1]

    library.delete(store, photo(store, 0).collection, None)
    assert scored_pictures.pixels_of(store, 1, 0).shape == (128, 192, 3)
    assert len([file for file in (store.folder / "results/1/unpacked").rglob("*") if file.is_file()]) == 5


def test_a_collection_of_a_photo_and_a_video_frame(store, tmp_path):
    collection = photo(store, 0).collection
    photo(store, 1, complete=False)
    video = record(store, {1: lambda number: (50, 50, 60, 72, 0.9)}, count=2)
    act(store, "confirm", video.frames[0], video.tracks[1][0])
    act(store, "complete", video.frames[0])
    (row,) = evaluate(tmp_path, "--collection", "Beach", "--detail", "640")
    assert (row["data"], row["pictures"], row["people"]) == ("Beach", 2, 9)
    assert {scored_pictures.pixels_of(store, 1, place).shape for place in (0, 1)} == {(128, 192, 3), (240, 320, 3)}
    library.delete(store, collection, None)
    assert not task.listed(store) and not list((store.folder / "results").iterdir())


@pytest.mark.slow
def test_a_model_scored_on_what_it_learnt_from_says_so(store, tmp_path, weights_folder, capsys):
    folder = street(tmp_path / "set")
    seen = [key_of(hashed(folder / "images/1.jpg").sha256, 0)]
    model = registry.register(store, (weights_folder / "yolo11n.pt").read_bytes(), "street", seen=seen)
    (row,) = evaluate(tmp_path, folder, "--model", model.name, "--detail", "640", "--split", "all")
    assert row["learnt"] == 1
    assert f"Warning: {model.name} learnt from 1 of these 2 pictures" in capsys.readouterr().out
    (row,) = evaluate(tmp_path, folder, "--model", model.name, "--detail", "640")
    assert (row["learnt"], row["pictures"]) == (0, 1)
    (folder / "images/1.jpg").write_bytes(b"another")
    with pytest.raises(NotFound, match="moved or changed"):
        scored_pictures.pixels_of(store, 1, 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["set", "--json", "set/annotations.json"], "not an earlier evaluation"),
        (["set", "--model", "nothing.pt"], "nothing.pt is neither"),
        (["set", "--people", "cat"], "no class 'cat'"),
        (["unlabelled"], "no labelled person"),
        (["nowhere"], "no such file"),
        (["--collection", "Bay"], "no collection called 'Bay'"),
        (["--collection", "Bay", "--split", "val"], "go with a data set"),
    ],
)
def test_what_cannot_be_scored_is_refused_and_leaves_nothing(store, tmp_path, monkeypatch, capsys, arguments, cause):
    labels = (data_set(tmp_path / "set", [0]) / "annotations.json").read_text()
    (data_set(tmp_path / "unlabelled", [0]) / "annotations.json").write_text(
        json.dumps(json.loads(labels) | {"annotations": []})
    )
    monkeypatch.chdir(tmp_path)
    assert main(["evaluate", *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert (tmp_path / "set/annotations.json").read_text() == labels
    assert not task.listed(store) and not list(store.media.incoming.iterdir())
