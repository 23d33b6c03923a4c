"""Find the fastest way of using a card that gives the CPU's boxes."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import torch
from torch.nn import functional

from base.logs import log
from models.engines import devices
from models.engines.agreement import CHECK_FLOOR, sample_crops, share_agreed
from models.engines.engine import SHEET_WH, Engine, Notify, Patch, Sheet, TileBoxes
from models.engines.gpu.batching import GPU_THREAD
from models.engines.gpu.engine import GpuEngine, Setting
from models.engines.gpu.faults import first_line, release_memory
from models.engines.gpu.finding import wanted_gpu
from models.engines.gpu.graphs import USES_BEFORE_RECORDING
from models.engines.gpu.tensorrt_engine import TensorRt
from models.engines.painting import paint
from models.engines.torch_engine import TorchEngine
from models.networks.person_network import PersonNetwork
from models.weights import ModelError

TENSORRT = Setting("TensorRT FP16", half=True, paints=True, graphs=True)
# Fastest first.
SETTINGS = {
    "cuda": [
        TENSORRT,
        Setting("CUDA FP16", half=True, paints=True, graphs=True),
        Setting("CUDA FP32", paints=True, graphs=True),
        Setting("CUDA FP32, plain"),
    ],
    "mps": [Setting("PyTorch on Apple GPU")],
}
LEAST_AGREEMENT = 0.95  # A sound FP16 gives over 0.99.
LEAST_COMPARED = 20


class Unusable(ModelError):
    """The card cannot run the network. The message says why, and what may help."""


def open_gpu(network: PersonNetwork, device: str, notify: Notify, lasts: bool = True) -> tuple[GpuEngine, str | None]:
    """The engine, and a notice if it is not the fastest kind. Raises Unusable, and ModelError for a broken network.

    Only a network that `lasts` is worth the minutes that TensorRT takes to build.
    """
    if device == "mps" and not network.is_dense:
        raise Unusable("This kind of network would fill the memory of Apple's GPU, as its shapes keep changing.")
    check, failures = _Check(network), []
    for setting in SETTINGS[device]:
        if setting is TENSORRT and not (lasts and network.is_recordable and find_spec("tensorrt")):
            continue
        try:
            engine = check.passed_by(GPU_THREAD.submit(_engine, network, device, setting, notify).result())
        except Exception as error:  # noqa: BLE001  # Drivers and TensorRT raise errors of any class.
            log.warning("%s failed its check: %s", setting.name, error)
            failures.append((setting.name, first_line(error)))
        else:
            return engine, "{} failed its check: {}.".format(*failures[-1]) if failures else None
    raise Unusable(_cannot_be_used(failures[-1][1]))


def _engine(network: PersonNetwork, device: str, setting: Setting, notify: Notify) -> GpuEngine:
    release_memory(device)
    engine = GpuEngine(network, device, setting)
    if setting is TENSORRT:
        shape = engine.batch_length(SHEET_WH), SHEET_WH[1], SHEET_WH[0], 3
        engine.compiled[shape] = TensorRt(engine.tabled, shape, notify)
    return engine


class _Check:
    """A sheet of people who are enlarged, mirrored, shrunk and left as they are, and its boxes on the CPU in FP32."""

    def __init__(self, network: PersonNetwork) -> None:
        crops = sample_crops(4)
        patches = [
            Patch(crops[0], (0, 0, 320, 320), (320, 320)),
            Patch(crops[1], (0, 0, 160, 96), (320, 192), (320, 0)),
            Patch(crops[2], (0, 0, 80, 76), (200, 190), (320, 192), mirrored=True),
            Patch(crops[3], (0, 0, 320, 320), (104, 104), (520, 192)),
        ]
        self._sheet = Sheet(SHEET_WH, patches)
        (every,) = TorchEngine(network, "cpu").run([paint(self._sheet)], 0)
        # A network may see nobody here, as a thermal one does. Its faint boxes show a fault just as well.
        self._floor = min([CHECK_FLOOR, *np.sort(every.score)[-LEAST_COMPARED:].tolist()])
        self._expected = TileBoxes(*(column[every.score >= self._floor] for column in every))

    def passed_by(self, engine: GpuEngine) -> GpuEngine:
        """Often enough for a graph to be replayed, and with a batch of each length that has an engine of its own."""
        for length in [1] * (USES_BEFORE_RECORDING + 1) + [shape[0] for shape in engine.compiled]:
            *_, found = engine.run_sheets([self._sheet] * length, self._floor)
            sees_any = len(found.score) or len(self._expected.score)
            if sees_any and share_agreed([self._expected], [found]) < LEAST_AGREEMENT:
                raise ModelError("its boxes are not those of the CPU")
        engine.is_checked = True
        return engine


def plain_engine(network: PersonNetwork, device: str) -> Engine:
    """In FP32 and unchecked, for the device that a network is being trained on."""
    return TorchEngine(network, device) if device == "cpu" else GpuEngine(network, device, SETTINGS[device][-1])


def training_device() -> str:
    """The card that detection would use, if it can take a step. Raises ModelError where a named one cannot."""
    if not (device := wanted_gpu()):
        return "cpu"
    try:
        torch.testing.assert_close(_gradient(device), _gradient("cpu"), rtol=0.02, atol=0.02)
    except (RuntimeError, AssertionError) as error:
        if devices.forced_engine():
            raise Unusable(_cannot_be_used(first_line(error))) from error
        devices.post_notice(f"Training uses the CPU. {_cannot_be_used(first_line(error))}")
        return "cpu"
    return device


def _gradient(device: str) -> torch.Tensor:
    draw = partial(torch.rand, generator=torch.Generator().manual_seed(0))
    pixels, kernel = draw(2, 8, 16, 16).to(device), draw(8, 8, 3, 3).to(device).requires_grad_()
    functional.silu(functional.conv2d(pixels, kernel)).mean().backward()
    return torch.as_tensor(kernel.grad).cpu()


def _cannot_be_used(cause: str) -> str:
    remedy = ""
    if "kernel image" in cause:
        remedy = f" Stop tinyspot, and run:\n{devices.install_command(torch.cuda.get_device_capability() < (7, 5))}"
    return f"The graphics card cannot be used: {cause}.{remedy}"
