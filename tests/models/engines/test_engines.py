import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from models.catalogue import DETR_MODEL
from models.engines import openvino_build, openvino_cache
from models.engines.agreement import agreement, sample_crops
from models.engines.choice import open_engine
from models.engines.openvino_build import LEAST_AGREEMENT
from models.engines.openvino_cache import open_openvino
from models.engines.openvino_engine import core
from models.engines.torch_engine import TorchEngine
from models.networks.yolo import load_yolo
from models.weights import ModelError, WeightsUnavailable, fetch


@pytest.fixture(scope="module")
def reference(stock_weights):
    return TorchEngine(load_yolo(stock_weights), "cpu")


@pytest.fixture(scope="module")
def built(stock_weights):
    """The folder of the engine in the tests' lasting cache."""
    open_openvino(stock_weights, print, "")
    return openvino_cache.engine_folder(stock_weights)


@pytest.fixture
def own_cache(built, stock_weights, tmp_path, monkeypatch):
    """A copy of the built engine to damage. A rebuild skips the slow quantising, and gets the same INT8 model."""
    monkeypatch.setenv("TINYSPOT_CACHE", str(tmp_path))
    int8 = core().read_model(built / "int8.xml")
    monkeypatch.setattr(openvino_build, "_quantise", lambda model, crops: int8)
    return shutil.copytree(built, openvino_cache.engine_folder(stock_weights))


@pytest.mark.parametrize(
    ("choice", "name", "least"),
    [
        ("openvino-fp32", "OpenVINO FP32", 0.99),
        ("openvino-int8", "OpenVINO INT8", LEAST_AGREEMENT),
        pytest.param(
            "cuda", "CUDA FP16", 0.97, marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no card")
        ),
    ],
)
def test_engines_agree_with_pytorch(stock_weights, reference, bus_tile, monkeypatch, choice, name, least):
    monkeypatch.setenv("TINYSPOT_ENGINE", choice)
    engine = open_engine(stock_weights, print)
    assert engine.name == name
    assert agreement(reference, engine, [bus_tile, *sample_crops(6)]) >= least


def test_agreement_notices_moved_boxes(reference, bus_tile):
    class Moved:
        def run(self, tiles, floor):
            return (boxes._replace(xyxy=boxes.xyxy + 40) for boxes in reference.run(tiles, floor))

    assert agreement(reference, Moved(), [bus_tile]) < 0.3


def test_unknown_engine_lists_the_choices(stock_weights, monkeypatch):
    monkeypatch.setenv("TINYSPOT_ENGINE", "tensorrt")
    with pytest.raises(ModelError, match="openvino-int8"):
        open_engine(stock_weights, print)


def test_cached_engine_starts_quietly_without_torch(stock_weights, built):
    code = (
        "import sys; from detector.finder import Finder; from models.weights import find;"
        "print(Finder(find(sys.argv[1]), print).engine_name, 'torch' in sys.modules)"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, stock_weights.path],
        cwd=Path(__file__).resolve().parents[3],
        env=os.environ | {"TINYSPOT_ENGINE": "openvino-int8"},
        capture_output=True,
        text=True,
    )
    assert (result.stdout.strip(), result.stderr) == ("OpenVINO INT8 False", "")


def test_damaged_engine_is_rebuilt(stock_weights, own_cache, reference, bus_tile):
    file = own_cache / "int8.bin"
    file.write_bytes(bytes(file.stat().st_size))
    lines = []
    assert agreement(reference, open_openvino(stock_weights, lines.append, ""), [bus_tile]) >= LEAST_AGREEMENT
    assert "Building" in lines[0]


def test_compiled_models_give_the_same_boxes_from_the_cache_and_after_damage(stock_weights, own_cache, bus_tile):
    def boxes():
        (found,) = open_openvino(stock_weights, print, "int8").run([bus_tile[:384, :448].copy()], 0.01)
        return found.xyxy.tolist()

    for file in own_cache.glob("*.compiled"):
        file.unlink()
    compiled = boxes()
    (file,) = own_cache.glob("*.compiled")
    assert boxes() == compiled != []
    file.write_bytes(file.read_bytes()[:1000] + bytes(1000) + file.read_bytes()[2000:])
    assert boxes() == compiled


def test_fp32_is_kept_where_int8_disagrees(stock_weights, own_cache, monkeypatch):
    (own_cache / "manifest.json").write_text("{")
    monkeypatch.setattr(openvino_build, "agreement", lambda *args: 0.5)
    lines = []
    assert [open_openvino(stock_weights, lines.append, "").name for _ in range(2)] == ["OpenVINO FP32"] * 2
    assert len(lines) == 2 and "disagrees" in lines[1]


@pytest.mark.slow
def test_detr_finds_the_people(bus_tile, monkeypatch):
    monkeypatch.delenv("TINYSPOT_ENGINE", raising=False)
    try:
        weights = fetch(DETR_MODEL)
    except WeightsUnavailable as error:
        pytest.skip(str(error))
    (boxes,) = open_engine(weights, print).run([bus_tile], 0.9)
    centres = np.sort(boxes.xyxy[:, [0, 2]].mean(axis=1))
    np.testing.assert_allclose(centres, [23, 87, 168, 438], atol=15)


INTERRUPTED = """
import signal
from models.engines.agreement import sample_crops
from models.engines.openvino_cache import open_openvino
from models.weights import fetch

first, second = (open_openvino(fetch("yolo11n"), print, "") for _ in range(2))
for engine in (first, second):
    list(engine.run(sample_crops(1), 0.5))
del engine, first, second
signal.signal(signal.SIGINT, lambda *_: print("heard"))
signal.raise_signal(signal.SIGINT)
"""


def test_a_signal_is_heard_after_engines_are_freed_oldest_first(built, weights_folder):
    environment = os.environ | {"TINYSPOT_WEIGHTS": str(weights_folder)}
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "heard\n")
