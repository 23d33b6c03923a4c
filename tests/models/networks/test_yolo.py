import os
import shutil

import numpy as np
import pytest
import torch

from models.engines.torch_engine import TorchEngine
from models.networks.checkpoint import load_checkpoint
from models.networks.yolo import load_yolo
from models.weights import ModelError, fetch


def untrained(kind, config, names, path, channels=3):
    from ultralytics.nn import tasks

    torch.manual_seed(0)
    model = getattr(tasks, kind)(config, ch=channels, nc=len(names), verbose=False)
    model.names = dict(enumerate(names))
    torch.save({"model": model.half()}, path)
    return fetch(str(path))


def test_boxes_equal_those_of_ultralytics(stock_weights, bus_tile):
    (ours,) = TorchEngine(load_yolo(stock_weights), "cpu").run([bus_tile], 0.05)
    cells = load_checkpoint(stock_weights)(torch.from_numpy(bus_tile).permute(2, 0, 1)[None] / 255)[0][0].T.numpy()
    theirs = cells[cells[:, 4] >= 0.05]
    assert len(theirs) > 20
    np.testing.assert_allclose(ours.score, theirs[:, 4], atol=1e-3)
    np.testing.assert_allclose(ours.xyxy[:, :2], theirs[:, :2] - theirs[:, 2:4] / 2, atol=0.1)
    np.testing.assert_allclose(ours.xyxy[:, 2:], theirs[:, :2] + theirs[:, 2:4] / 2, atol=0.1)


@pytest.mark.parametrize(
    "config",
    ["yolov5n", "yolov8n", "yolov8n-p2", "yolov8n-p6", "yolov9t", "yolov10n", "yolo12n", "yolo26n"],
)
def test_other_architectures_score_their_person_classes(config, tmp_path, bus_tile):
    weights = untrained("DetectionModel", f"{config}.yaml", ["car", "pedestrian", "people"], tmp_path / "site.pt")
    tile = bus_tile[:128, :192].copy()
    ours, odd = TorchEngine(load_yolo(weights), "cpu").run([tile, bus_tile[:32, :96].copy()], 0)
    model = load_checkpoint(weights)
    head = model.model[-1]
    head.postprocess = lambda cells: cells.permute(0, 2, 1)
    cells = model.fuse(verbose=False)(torch.from_numpy(tile).permute(2, 0, 1)[None] / 255)[0][0].T.numpy()
    centres = (cells[:, :2] + cells[:, 2:4]) / 2 if head.end2end else cells[:, :2]
    np.testing.assert_allclose(ours.score, cells[:, 5:].max(axis=1), rtol=1e-3)
    np.testing.assert_allclose((ours.xyxy[:, :2] + ours.xyxy[:, 2:]) / 2, centres, atol=0.1)
    assert odd.features.shape[1] == ours.features.shape[1]


def test_rt_detr_gives_a_box_for_each_query(tmp_path, bus_tile):
    weights = untrained("RTDETRDetectionModel", "yolov8n-rtdetr.yaml", ["car", "person"], tmp_path / "site.pt")
    (boxes,) = TorchEngine(load_yolo(weights), "cpu").run([bus_tile[:160, :320].copy()], 0)
    centres = (boxes.xyxy[:, :2] + boxes.xyxy[:, 2:]) / 2
    assert len(centres) == 300 and (centres >= 0).all() and (centres <= (320, 160)).all()


def test_grey_model_takes_colour_tiles(tmp_path, bus_tile):
    weights = untrained("DetectionModel", "yolo11n.yaml", ["person"], tmp_path / "thermal.pt", channels=1)
    (boxes,) = TorchEngine(load_yolo(weights), "cpu").run([bus_tile[:64, :64].copy()], 0)
    assert len(boxes.score) == 8 * 8 + 4 * 4 + 2 * 2


@pytest.mark.parametrize("name", ["O'Brien's best.pt", "yolov5s.pt", "model.PT", "0ebbc80d"])
def test_file_name_does_not_matter(stock_weights, tmp_path, name):
    shutil.copyfile(stock_weights.path, tmp_path / name)
    assert load_checkpoint(fetch(str(tmp_path / name))).names[0] == "person"


@pytest.mark.parametrize(
    ("kind", "config", "names", "cause"),
    [
        ("ClassificationModel", "yolo11n-cls.yaml", ["person", "car"], "not a detector"),
        ("OBBModel", "yolo11n-obb.yaml", ["person"], "not a detector"),
        ("DetectionModel", "yolo11n.yaml", ["car"], "no person class"),
    ],
)
def test_wrong_kind_of_model_is_refused(kind, config, names, cause, tmp_path):
    with pytest.raises(ModelError, match=cause):
        load_yolo(untrained(kind, config, names, tmp_path / "site.pt"))


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MakesFolder()}, tmp_path / "site.pt")
    with pytest.raises(ModelError, match="unsafe"):
        load_yolo(fetch(str(tmp_path / "site.pt")))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"<html>Sign in</html>",
        lambda content: content[:3_000_000],
        lambda content: content[:3_000_000] + bytes(5000) + content[3_005_000:],
    ],
    ids=["empty", "web page", "cut short", "zeroed"],
)
def test_damaged_checkpoint_is_refused(stock_weights, tmp_path, damage):
    (tmp_path / "site.pt").write_bytes(damage(stock_weights.path.read_bytes()))
    with pytest.raises(ModelError, match=r"site\.pt is damaged"):
        load_yolo(fetch(str(tmp_path / "site.pt")))


def test_other_archives_are_refused(tmp_path):
    torch.save({"weight": torch.ones(3)}, tmp_path / "tensors.pt")
    shutil.make_archive(tmp_path / "photos", "zip", tmp_path, "tensors.pt")
    for name in ("tensors.pt", "photos.zip"):
        with pytest.raises(ModelError, match="not an Ultralytics checkpoint"):
            load_yolo(fetch(str(tmp_path / name)))
