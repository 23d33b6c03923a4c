"""Each trainable detector learns a few real crops, and then finds their people through the commands."""

import json
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

from cli.main import main
from detector.boxes import iou
from tests.conftest import need
from tests.models.networks.test_other_detectors import random_yolo

pytestmark = pytest.mark.slow
CROPS, SIDE = 3, 48
RECIPE = {"keep_base": False, "crop": 96, "enlargement": 2, "batch": 3, "checks": 1, "norm_momentum": 0.2}
UNCHANGED = dict.fromkeys(("mosaic", "flip", "zoom", "contrast"), 0)


@pytest.fixture(scope="module")
def crops(shared, tmp_path_factory):
    """Crops of thermal pictures, each with two or more small, upright people and no cut one, and their boxes."""
    source, folder = shared / "data/hit-uav/train", tmp_path_factory.mktemp("crops")
    labels, people = json.loads((source / "annotations.json").read_bytes()), {}
    (folder / "images").mkdir()
    for image in labels["images"][::3]:
        boxes = np.array([one["bbox"] for one in labels["annotations"] if one["image_id"] == image["id"]], float)
        if not len(boxes) or len(people) == CROPS:
            continue
        corner = np.clip(boxes[0, :2] - 16, 0, (image["width"] - SIDE, image["height"] - SIDE)).astype(int)
        xyxy = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) - np.tile(corner, 2)
        xyxy = xyxy[(xyxy[:, 2:] > 0).all(axis=1) & (xyxy[:, :2] < SIDE).all(axis=1)]
        width, height = (xyxy[:, 2:] - xyxy[:, :2]).T
        if len(xyxy) > 1 and xyxy.min() >= 0 and xyxy.max() <= SIDE and width.max() < 14 <= height.min():
            people[name := f"{len(people)}.png"] = xyxy
            with Image.open(source / "images" / image["file_name"]) as picture:
                picture.crop((*corner, *(corner + SIDE))).save(folder / "images" / name)
    assert len(people) == CROPS
    rows = [(index, box) for index, boxes in enumerate(people.values()) for box in boxes]
    coco = {
        "images": [
            {"id": index, "file_name": name, "width": SIDE, "height": SIDE} for index, name in enumerate(people)
        ],
        "annotations": [
            {"id": number, "image_id": index, "category_id": 1, "bbox": [*box[:2], *(box[2:] - box[:2])]}
            for number, (index, box) in enumerate(rows)
        ],
        "categories": [{"id": 1, "name": "person"}],
    }
    (folder / "annotations.json").write_text(json.dumps(coco))
    return folder, people


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("retinanet-imagenet", {"steps": 60, "base_rate": 0.004}),
        # Its second stage learns one scale by heart, and detection looks at two.
        ("faster-rcnn-imagenet", {"steps": 120, "base_rate": 0.003, "zoom": 0.25}),
        ("yolo-nas-l-scratch", {"steps": 60, "base_rate": 0.006}),
        ("yolov8n", {"steps": 150, "base_rate": 0.016, "pretrained": False}),
        ("yolov9t", {"steps": 90, "base_rate": 0.016, "pretrained": False}),
        ("yolo11s", {"steps": 90, "base_rate": 0.012, "pretrained": False}),
    ],
)
def test_it_learns_real_crops_and_finds_their_people(
    name, options, crops, weights_folder, tmp_path, monkeypatch, capsys
):
    need("nas" not in name or find_spec("libreyolo"), "the nas extra is not installed")
    (folder, people), own, model = crops, tmp_path / "weights", tmp_path / "learned.pt"
    own.mkdir()
    for file in ("yolo11n.pt", "yolo11n-pose.pt"):
        (own / file).symlink_to(weights_folder / file)
    if "pretrained" in options:
        random_yolo(name, own)
    (recipe := tmp_path / "recipe.yaml").write_text(json.dumps(RECIPE | UNCHANGED | options))
    for key, value in {"DATA": tmp_path / "data", "WEIGHTS": own, "ENGINE": "pytorch"}.items():
        monkeypatch.setenv(f"TINYSPOT_{key}", str(value))
    monkeypatch.setattr("training.trainer.loop.SAVE_EVERY_S", np.inf)  # A large network's state is up to a gigabyte.

    def run(*arguments):
        status, printed = main(list(map(str, arguments))), capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    # A file cannot both train and validate, so the copies are encoded anew.
    for file in shutil.copytree(folder, tmp_path / "val").glob("images/*"):
        Image.open(folder / "images" / file.name).save(file, compress_level=0)
    data = ("--dataset", folder, "--val", tmp_path / "val")
    assert "It has no base network" in run("train", *data, "--model", name, "--recipe", recipe, "--out", model)
    run("evaluate", folder, "--model", model, "--json", tmp_path / "figures.json")
    assert json.loads((tmp_path / "figures.json").read_bytes())[0]["ap50"] > 0.9
    run("detect", folder / "images", "--model", model, "--coco", tmp_path / "found.json")
    found = json.loads((tmp_path / "found.json").read_bytes())
    assert len(found["images"]) == CROPS
    for image in found["images"]:
        own_boxes = [one for one in found["annotations"] if one["image_id"] == image["id"] and one["score"] > 0.25]
        boxes = np.array([one["bbox"] for one in own_boxes]).reshape(-1, 4)
        overlap = iou(people[image["file_name"]], np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]))
        assert (overlap.max(axis=1, initial=0) > 0.5).all()
