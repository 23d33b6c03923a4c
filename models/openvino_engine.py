"""The CPU engine: OpenVINO, from a model that is built once and cached."""

import hashlib
import json
import platform
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import openvino as ov
from filelock import FileLock
from numpy.typing import NDArray

from models.engine import YOLO_TILE_SIDE, Boxes, Notify
from models.environment import cache_folder, core_count
from models.weights import ModelError, Weights

# Raise this when a network's outputs or the calibration change, so that cached engines are rebuilt.
BUILD_VERSION = 2
THREADS_A_STREAM = 2
MOST_STREAMS = 4  # Each holds a tile's activations.


class NotConvertible(ModelError):
    """The model is sound, but does not run on OpenVINO."""


class OpenVinoEngine:
    tile_side = YOLO_TILE_SIDE

    def __init__(self, model: ov.Model, precision: str) -> None:
        self.name = f"OpenVINO {precision.upper()}"
        self._streams = min(max(1, core_count() // THREADS_A_STREAM), MOST_STREAMS)
        settings = {
            "NUM_STREAMS": self._streams,
            "INFERENCE_NUM_THREADS": core_count(),
            "INFERENCE_PRECISION_HINT": "f32",  # The default is 16 bits on many processors: too coarse for positions.
            "ENABLE_CPU_PINNING": False,
            "CPU_RUNTIME_CACHE_CAPACITY": 1500,  # Kernels for about a dozen tile sizes, at 15 MB a size.
        }
        self._compiled = ov.Core().compile_model(model, "CPU", settings)

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[Boxes]:
        # One request more than streams, so that the caller's work on a tile overlaps the network's on the next.
        running: deque[ov.InferRequest] = deque()
        for tile in tiles:
            request = self._compiled.create_infer_request()
            request.start_async([tile[None], np.float32(floor)])
            running.append(request)
            if len(running) > self._streams:
                yield _result(running.popleft())
        yield from map(_result, running)


def _result(request: ov.InferRequest) -> Boxes:
    request.wait()
    return Boxes(*(tensor.data.copy() for tensor in request.output_tensors[1:]))


def open_openvino(weights: Weights, notify: Notify, precision: str) -> OpenVinoEngine:
    """`precision` is "int8", "fp32", or "" for INT8 where it agrees with FP32."""
    if weights.path.is_dir():
        raise NotConvertible(f"{weights.name} does not run on OpenVINO.")
    folder = engine_folder(weights)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            preferred = _read_manifest(folder) or _build(weights, folder, notify)
            precision = precision or preferred
            model = ov.Core().read_model(*((folder / f"{precision}.{part}").read_bytes() for part in ("xml", "bin")))
    except OSError as error:
        raise ModelError(
            f"The engine cannot be kept in {folder}: {error.strerror}. Set TINYSPOT_CACHE to a folder with room."
        ) from error
    return OpenVinoEngine(model, precision)


def engine_folder(weights: Weights) -> Path:
    # INT8 arithmetic differs between processors, so its check holds for this one only.
    processor = ov.Core().get_property("CPU", "FULL_DEVICE_NAME")
    key = json.dumps([weights.sha256, BUILD_VERSION, ov.__version__, platform.machine(), processor])
    return cache_folder() / "engines" / hashlib.sha256(key.encode()).hexdigest()[:24]


def _checksums(folder: Path) -> dict[str, str]:
    names = (f"{precision}.{part}" for precision in ("int8", "fp32") for part in ("xml", "bin"))
    return {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}


def _read_manifest(folder: Path) -> str | None:
    """The precision to prefer, or None where the build is missing, unfinished or damaged."""
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        sound = manifest["checksums"] == _checksums(folder) and manifest["precision"] in ("int8", "fp32")
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    return str(manifest["precision"]) if sound else None


def _build(weights: Weights, folder: Path, notify: Notify) -> str:
    from models import openvino_build
    from models.loading import load_network

    network = load_network(weights)
    if not network.traceable:
        raise NotConvertible(f"{weights.name} does not run on OpenVINO.")
    notify("Building the INT8 engine, once for this model")
    built = openvino_build.build(network, weights.name)
    for precision, model in (("int8", built.int8), ("fp32", built.fp32)):
        ov.save_model(model, folder / f"{precision}.xml", compress_to_fp16=False)
    preferred = "int8" if built.agreement >= openvino_build.LEAST_AGREEMENT else "fp32"
    if preferred == "fp32":
        notify("INT8 disagrees with FP32 for this model on this processor, so FP32 is used")
    manifest = {"precision": preferred, "agreement": built.agreement, "checksums": _checksums(folder)}
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    return preferred
