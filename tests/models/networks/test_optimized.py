import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from ultralytics import YOLO
from ultralytics.nn.modules import CBAM, ChannelAttention
from ultralytics.nn.tasks import DetectionModel

from models.engines.openvino_build import convert
from models.engines.openvino_engine import OpenVinoEngine, core
from models.engines.torch_engine import TorchEngine
from models.export import export_model
from models.networks.checkpoint import load_checkpoint, save_checkpoint
from models.networks.lean import lean
from models.networks.loading import load_network
from models.networks.optimized import new_upscaler, optimize, put_first
from models.networks.yolo import person_network
from models.notes import TUNING, add_note
from models.tuning import Tuning, base_of, read_tuning
from models.weights import ModelError, fetch

TUNED = Tuning(network="yolo11n-optimized", enlargement=2, largest_px=40)


@pytest.fixture(scope="module")
def stock(stock_weights):
    return load_checkpoint(stock_weights)


@pytest.fixture(scope="module")
def tile(bus_tile):
    return bus_tile[::2, :448:2].copy()


@pytest.fixture(scope="module")
def saved(stock, tmp_path_factory):
    """A file with every added module, none of which is still the identity."""
    model = optimize(stock, "stock")
    put_first(model, new_upscaler())
    torch.manual_seed(0)
    for parameter in model.parameters():
        if not parameter.any():
            parameter.data.normal_(std=0.003)
    save_checkpoint(model, stock, TUNED, path := tmp_path_factory.mktemp("saved") / "site.pt")
    return fetch(str(path))


def boxes(network, tile):
    return next(TorchEngine(network, "cpu").run([tile], 0.05))


@pytest.mark.parametrize(("attention", "gate"), [("cbam", CBAM), ("se", ChannelAttention)])
def test_before_training_it_gives_the_stock_boxes(stock, tile, attention, gate):
    model = optimize(stock, "stock", attention)
    assert model.stride.tolist() == [4, 8, 16, 32]
    assert sum(type(layer) is gate for layer in model.model) == 4
    put_first(model, new_upscaler())
    ours, theirs = (boxes(person_network(one, "it"), tile) for one in (model, copy.deepcopy(stock)))
    assert len(theirs.score) > 10
    for own, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own, other, atol=0.01)


def test_without_its_coarse_levels_it_gives_the_stock_boxes_of_stride_8(stock, tile):
    model = optimize(stock, "stock", coarse_levels=False)
    ours, theirs = (
        boxes(person_network(one, "it"), tile[::2, ::2][:96, :96].copy()) for one in (model, copy.deepcopy(stock))
    )
    assert model.stride.tolist() == [4, 8] and len(ours.score)
    np.testing.assert_allclose(ours.xyxy, theirs.xyxy[theirs.features[:, -1] == 3], atol=0.01)


def test_the_lean_form_is_small_and_loads_in_stock_ultralytics(stock, tile, tmp_path):
    model = lean(optimize(stock, "stock"), torch.from_numpy(tile).permute(2, 0, 1)[None] / 255)
    assert sum(one.numel() for one in model.parameters()) < sum(one.numel() for one in stock.parameters()) / 10
    model.model[-1].cv3[0][-1].bias.data.fill_(0)
    save_checkpoint(model, stock, TUNED, tmp_path / "lean.pt")
    ours = boxes(load_network(fetch(str(tmp_path / "lean.pt"))), tile)
    (result,) = YOLO(tmp_path / "lean.pt").predict(tile[..., ::-1], imgsz=tile.shape[:2], conf=0.05, verbose=False)
    assert float(result.boxes.conf.max()) == pytest.approx(ours.score.max(), abs=0.01)


@pytest.mark.parametrize("size", "sm")
def test_the_larger_networks_keep_their_outputs_too(size):
    stock = DetectionModel(f"yolo11{size}.yaml", verbose=False)
    stock.names[0], pixels = "person", torch.rand(2, 3, 64, 64)
    model = optimize(stock, "stock")
    assert model.yaml["network"] == f"yolo11{size}-optimized"
    with torch.no_grad():  # On batch statistics, without which untrained layers give nearly nothing.
        ours, theirs = (one.train()(pixels)["scores"][:, 0, -84:] for one in (model, stock))
    torch.testing.assert_close(ours, theirs, atol=0.01, rtol=0)


def test_it_can_be_asked_for_by_name(weights_folder, stock_weights, monkeypatch):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    weights = fetch("yolo11n-optimized")
    assert weights.name == "yolo11n-optimized" and weights.sha256 != stock_weights.sha256
    assert fetch(str(weights.path)) == weights
    assert len(load_network(weights).levels) == 4


def test_another_architecture_is_refused():
    with pytest.raises(ModelError, match="not a YOLO11"):
        optimize(DetectionModel("yolov8n.yaml", verbose=False), "v8.pt")


def test_one_file_holds_both_networks_and_its_note(saved, stock_weights, tile):
    assert (read_tuning(saved), read_tuning(base_of(saved)), read_tuning(stock_weights)) == (TUNED, None, None)
    tuned, base, stock = (boxes(load_network(one), tile) for one in (saved, base_of(saved), stock_weights))
    np.testing.assert_allclose(base.score, stock.score, atol=0.01)
    assert tuned.features.shape[1] == base.features.shape[1]


def test_a_damaged_note_is_refused(stock_weights, tmp_path):
    (path := tmp_path / "a.pt").write_bytes(stock_weights.path.read_bytes())
    add_note(path, TUNING, '{"network": "n", "enlargement": 1000, "largest_px": 9}')
    with pytest.raises(ModelError, match="damaged"):
        read_tuning(replace(stock_weights, path=path))


def test_stock_ultralytics_loads_it_safely_and_finds_people(saved, tile):
    (result,) = YOLO(saved.path).predict(tile[..., ::-1], imgsz=320, verbose=False)
    assert len(result.boxes) >= 3


def test_it_runs_on_openvino(saved, tile):
    network = load_network(saved)
    (converted,) = OpenVinoEngine(convert(network, "site", tile[:96, :96].copy()), "fp32").run([tile], 0.05)
    np.testing.assert_allclose(converted.xyxy, boxes(network, tile).xyxy, atol=0.1)


@pytest.mark.parametrize(("format_name", "suffix"), [("onnx", ".onnx"), ("openvino", ".xml")])
def test_an_export_gives_the_same_output_at_another_size(saved, tile, tmp_path, format_name, suffix):
    written = export_model(saved, format_name, tmp_path)
    assert set(written) == set(tmp_path.iterdir()) >= {tmp_path / f"base{suffix}", tmp_path / "tuning.json"}
    pixels = torch.from_numpy(tile).permute(2, 0, 1)[None].contiguous() / 255
    exported = core().compile_model(tmp_path / f"model{suffix}", "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    np.testing.assert_allclose(exported(pixels.numpy())[0], load_checkpoint(saved)(pixels)[0], atol=0.05)
