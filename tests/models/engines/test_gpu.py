"""The card's code, run on the CPU with real weights. Only what a card does wrong is made up."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from base.errors import GpuLost
from detector.finder import Finder
from detector.search import merging
from models.engines import choice, devices
from models.engines.agreement import sample_crops
from models.engines.engine import Patch, Sheet, gpu_share, keeping_uploads
from models.engines.gpu import engine as gpu_engine
from models.engines.gpu import faults, finding, graphs, opening, painting, suppression
from models.engines.gpu.batching import GPU_THREAD
from models.engines.gpu.engine import GpuEngine, Setting
from models.engines.gpu.table import Tabled
from models.engines.gpu.tensorrt_engine import as_onnx
from models.engines.openvino_engine import core
from models.engines.painting import paint
from models.engines.torch_engine import TorchEngine
from models.networks.person_network import PersonNetwork
from models.networks.yolo import load_yolo
from models.weights import ModelError

FP32 = Setting("FP32", paints=True)
FP16 = Setting("FP16", half=True, paints=True)
NO_KERNELS = "CUDA error: no kernel image is available for execution on the device\nFor debugging..."


class Card(PersonNetwork):
    """The real network, whose copies on the card first meet `fault(tiles, is_half)`. It may spoil the scores."""

    is_dense = is_recordable = gives_hints = True

    def __init__(self, network, fault=lambda tiles, is_half: None):
        super().__init__()
        self.precision = torch.nn.Parameter(torch.ones(1))
        shapes = []
        self.shared = lambda: (network, fault, shapes)  # A function is not copied with the module.
        self.shapes = shapes

    def forward(self, tiles, floor):
        network, fault, shapes = self.shared()
        factor = None
        if floor is None:
            shapes.append(tuple(tiles.shape[:3]))
            factor = fault(tiles, self.precision.dtype == torch.float16)
        tile, xyxy, score, features = network(tiles, floor)
        return tile, xyxy, score if factor is None else score * factor, features


def failing(message, when=lambda tiles: True):
    def fault(tiles, is_half):
        if when(tiles):
            raise RuntimeError(message)

    return fault


@pytest.fixture(scope="module")
def network(stock_weights):
    return load_yolo(stock_weights)


@pytest.fixture(scope="module")
def tiles():
    return [crop[:96, :128].copy() for crop in sample_crops(7)]


@pytest.fixture
def nvidia(monkeypatch, tmp_path):
    """A machine with NVIDIA's driver."""
    monkeypatch.delenv("TINYSPOT_ENGINE", raising=False)
    monkeypatch.setattr(devices, "nvidia_driver", lambda: 13000)
    monkeypatch.setattr(devices, "_torch_cuda", lambda: "13.0")
    monkeypatch.setattr(devices, "cache_folder", lambda: tmp_path)


def assert_same_boxes(found, network, tiles, floor):
    for own, single in zip(found, TorchEngine(network, "cpu").run(tiles, floor), strict=True):
        for column, expected in zip(own, single, strict=True):
            np.testing.assert_allclose(column, expected, atol=0.02)


def test_the_card_paints_what_opencv_does(bus_tile):
    rgb = bus_tile[::-1]
    rgb.flags.writeable = False
    patches = [
        Patch(rgb, (5, 7, 45, 47), (80, 80)),
        Patch(rgb, (440, 600, 480, 640), (80, 80), (80, 0)),
        Patch(rgb, (100, 300, 133, 331), (82, 78), (160, 0), mirrored=True),
        Patch(rgb, (9, 9, 70, 60), (61, 51), (0, 80)),
        Patch(rgb, (0, 0, 479, 639), (53, 71), (64, 80)),
        Patch(rgb, (0, 0, 200, 100), (120, 60), (128, 80), mirrored=True),
        Patch(rgb, (0, 0, 400, 1), (8, 1), (248, 0)),
    ]
    sheet, painted = Sheet((256, 160), patches), torch.full((1, 160, 256, 3), 114, dtype=torch.uint8)
    painting.paint_into(painted, [(sheet, {})])
    assert np.abs(painted[0].numpy().astype(int) - paint(sheet)).max() <= 2


def test_the_search_finds_the_same_people_from_one_upload(stock_weights, network, bus_tile, monkeypatch):
    uploaded = []
    monkeypatch.setattr(painting, "upload", lambda pixels, device: uploaded.append(pixels.shape) or pixels)
    frames = [np.full((200, 640, 3), 140, np.uint8) for _ in range(2)]
    for number, rgb in enumerate(frames):
        rgb[40:147, 50 + 300 * number : 130 + 300 * number] = bus_tile[::6, ::6]
    engines = TorchEngine(network, "cpu"), GpuEngine(network, "cpu", FP32)
    expected, found = (
        Finder(stock_weights, opener=lambda *_, own=own: own).find_in_video(frames, "auto") for own in engines
    )
    for own, other in zip(found, expected, strict=True):
        assert len(own) == len(other) >= 2
        np.testing.assert_allclose(own.xyxy, other.xyxy, atol=0.3)
        np.testing.assert_allclose(own.score, other.score, atol=0.01)
    assert len(uploaded) == len(frames)


def test_the_card_suppresses_as_the_cpu_does(monkeypatch):
    random = np.random.default_rng(0)
    corners = random.uniform(0, 120, (900, 2))
    xyxy = np.hstack([corners, corners + random.uniform(10, 25, (900, 2))]).astype(np.float32)
    score = random.random(900, np.float32).round(1)  # FP16 gives many ties.
    expected = merging.group(xyxy, score)
    with keeping_uploads():
        gpu_share().suppress = suppression.Suppressor("cpu")
        with monkeypatch.context() as patch:
            patch.delattr(merging, "_leaders")
            assert (merging.group(xyxy, score) == expected).all()
        monkeypatch.setattr(suppression, "nms", lambda *_: failing("Could not run 'torchvision::nms'")(None, False))
        assert (merging.group(xyxy, score) == expected).all()


def test_no_shape_depends_on_the_people(network, tiles):
    """The meta device has no values, so it refuses whatever a CUDA graph could not record."""
    table = Tabled(copy.deepcopy(network).to("meta"))(torch.zeros(2, 96, 128, 3, dtype=torch.uint8, device="meta"))
    assert table.shape == (2 * 252, 91)
    card = Card(network)
    engine = GpuEngine(card, "cpu", Setting("Apple"))
    engine.side_step = gpu_engine.APPLE_SIDE_STEP
    for part in (tiles[:3], [tile[:64, :96] for tile in tiles[:4]]):
        assert len(list(engine.run(part, 0.1))) == len(part)
    assert card.shapes == [(4, 128, 128)] * 2


def test_a_crowd_is_not_cut_short(network, tiles, monkeypatch):
    monkeypatch.setattr(gpu_engine, "LEAST_ROWS", 300)
    assert_same_boxes(GpuEngine(network, "cpu", FP32).run(tiles[:3], 0), network, tiles[:3], 0)


def test_threads_share_a_batch_and_get_their_own_boxes(network, tiles):
    card, free = Card(network), threading.Event()
    engine, asked = GpuEngine(card, "cpu", FP32), threading.Semaphore(0)
    submit = engine.submit
    engine.submit = lambda *request: (submit(*request), asked.release())[0]
    GPU_THREAD.submit(free.wait)
    with ThreadPoolExecutor(4) as cameras:
        found = cameras.map(lambda tile: next(engine.run([tile], 0.01)), tiles[:4])
        for _ in range(4):
            asked.acquire()
        free.set()
        assert_same_boxes(found, network, tiles[:4], 0.01)
    assert card.shapes == [(4, 96, 128)]


def test_batches_shrink_after_running_out_of_memory(network, tiles):
    card = Card(network, failing("MPS backend out of memory", lambda tiles: len(tiles) > 2))
    assert_same_boxes(GpuEngine(card, "cpu", FP32).run(tiles, 0.01), network, tiles, 0.01)
    assert [shape[0] for shape in card.shapes] == [8, 4, 2, 2, 2, 1]
    with pytest.raises(ModelError, match="too little free memory"):
        list(GpuEngine(Card(network, failing("CUDA out of memory")), "cpu", FP32).run(tiles, 0.1))


def test_scores_that_are_not_numbers_are_an_error_unless_fp32_mends_them(network, tiles):
    engine = GpuEngine(Card(network, lambda _, is_half: np.nan if is_half else 1), "cpu", FP16)
    engine.is_checked = True
    assert_same_boxes(engine.run(tiles[:2], 0.01), network, tiles[:2], 0.01)
    broken = copy.deepcopy(network)
    broken.levels[0].to_logits.bias.fill_(np.nan)
    for engine in (TorchEngine(broken, "cpu"), GpuEngine(broken, "cpu", FP32)):
        with pytest.raises(ModelError, match="not numbers"):
            list(engine.run(tiles[:1], 0.5))


def test_a_dead_context_is_told_from_other_errors(network, tiles, monkeypatch):
    engine = GpuEngine(Card(network, failing("CUDA error: an illegal memory access")), "cpu", FP32)
    with pytest.raises(RuntimeError):
        list(engine.run(tiles, 0.1))
    monkeypatch.setattr(faults, "responds", lambda device: False)
    with pytest.raises(GpuLost, match="illegal memory access"):
        list(engine.run(tiles, 0.1))


@pytest.mark.parametrize("replay", ["right", "stale", "refused"])
def test_a_graph_is_kept_only_if_it_replays_rightly(monkeypatch, replay):
    class Recorder:
        def record(self, forward, given):
            if replay == "refused":
                raise RuntimeError("operation not permitted when stream is capturing")
            return lambda tiles: 2 * (given if replay == "stale" else tiles)

    monkeypatch.setattr(graphs, "Recorder", Recorder)
    plain = []
    forward = graphs.Graphs(lambda tiles: plain.append(tiles) or 2 * tiles)
    assert [forward(torch.tensor([value])).item() for value in (1.0, 2.0, 3.0, 4.0)] == [2, 4, 6, 8]
    assert len(plain) == (2 if replay == "right" else 4)


@pytest.mark.slow
def test_the_network_that_tensorrt_is_given_has_the_same_table(network, tiles):
    batch = torch.from_numpy(np.stack(tiles[:2])).float()
    model = core().read_model(as_onnx(Tabled(network).eval(), torch.zeros_like(batch)), b"")
    table = core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(batch.numpy())[0]
    np.testing.assert_allclose(table, Tabled(network)(batch), atol=0.02)


@pytest.mark.parametrize(("in_fp16", "cause"), [(np.nan, "not numbers"), (0.5, "not those of the CPU")])
def test_a_card_that_fails_its_check_falls_back(network, monkeypatch, in_fp16, cause):
    monkeypatch.setattr(opening, "USES_BEFORE_RECORDING", 0)
    monkeypatch.setattr(opening, "find_spec", lambda name: True)  # TensorRT is there, and does not even import.
    monkeypatch.setitem(opening.SETTINGS, "cpu", [opening.TENSORRT, FP16, FP32])
    monkeypatch.setattr(graphs, "Recorder", object)
    engine, notice = opening.open_gpu(Card(network, lambda _, is_half: in_fp16 if is_half else 1), "cpu", print)
    assert engine.name == "FP32" and notice.startswith("FP16 failed") and cause in notice


def test_a_card_without_kernels_leaves_the_work_to_the_cpu(stock_weights, nvidia, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (6, 1))
    monkeypatch.setattr(opening, "_engine", lambda *_: failing(NO_KERNELS)(None, False))
    monkeypatch.setattr(opening, "_gradient", lambda _: failing(NO_KERNELS)(None, False))
    lines = []
    assert choice.open_engine(stock_weights, lines.append).name.startswith("OpenVINO")
    assert lines[0] == devices.notice() and "no kernel image" in lines[0] and lines[0].endswith("/whl/cu126")
    assert opening.training_device() == "cpu" and devices.notice().startswith("Training uses the CPU")
    monkeypatch.setenv("TINYSPOT_ENGINE", "cuda")
    with pytest.raises(ModelError, match="no kernel image"):
        opening.training_device()


def test_a_pytorch_that_cannot_reach_the_card_is_named_with_its_cure(nvidia, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(devices, "nvidia_driver", lambda: 12060)
    assert finding.wanted_gpu() is None and "driver is too old" in devices.notice()
    monkeypatch.setattr(devices, "nvidia_driver", lambda: 13000)
    assert devices.notice() is None
    monkeypatch.setattr(devices, "_torch_cuda", lambda: None)
    assert devices.notice().splitlines()[1].startswith(f"pip install torch=={torch.__version__.split('+')[0]}+cu130 ")
    assert finding.wanted_gpu() is None
    monkeypatch.setenv("TINYSPOT_ENGINE", "openvino-int8")
    assert devices.notice() is None


def test_training_obeys_the_named_engine(nvidia, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    gradient = opening._gradient
    monkeypatch.setattr(opening, "_gradient", lambda device: gradient("cpu"))
    assert opening.training_device() == "cuda"
    monkeypatch.setenv("TINYSPOT_ENGINE", "openvino-int8")
    assert opening.training_device() == "cpu"
