"""The CPU engine: OpenVINO, from a model that is built once and cached."""

import hashlib
import io
import json
import platform
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import openvino as ov
import openvino.opset13 as ops
from filelock import FileLock
from numpy.typing import NDArray

from models.engines.cache import read_parts, write_parts
from models.engines.engine import SHEET_WH, YOLO_TILE_SIDE, Boxes, Notify
from models.environment import cache_folder, core_count
from models.weights import ModelError, Weights

# Raise this when a network's outputs, the calibration or the compiling change, so that cached engines are rebuilt.
BUILD_VERSION = 2
MOST_STREAMS = 8  # Each holds a tile's activations.
# Two threads that make their first calls into OpenVINO together can deadlock the process. Waiting needs no lock.
CALLS = threading.RLock()


class NotConvertible(ModelError):
    """The model is sound, but does not run on OpenVINO."""


class OpenVinoEngine:
    """Tiles of `usual_wh` get a model compiled for that shape. Another shape is slower, most of all at first."""

    tile_side, gives_hints = YOLO_TILE_SIDE, True

    def __init__(
        self, model: ov.Model, precision: str, usual_wh: tuple[int, int] = SHEET_WH, stem: Path | None = None
    ) -> None:
        """What it compiles is kept for the next start, in files whose paths begin with `stem`."""
        self.name = f"OpenVINO {precision.upper()}"
        self._model, self._usual, self._stem = model, (usual_wh[1], usual_wh[0], 3), stem
        self._compiled: dict[bool, ov.CompiledModel] = {}

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[Boxes]:
        # More requests than streams, so that the caller's work on a tile overlaps the network's on the next.
        running: deque[ov.InferRequest] = deque()
        for tile in tiles:
            with CALLS:
                if (is_usual := tile.shape == self._usual) not in self._compiled:
                    self._compiled[is_usual] = self._compile(is_usual)
                running.append(self._compiled[is_usual].create_infer_request())
                running[-1].start_async([tile[None], np.float32(floor)])
            if len(running) > (2 * _streams(True) if is_usual else _streams(False)):
                yield _result(running.popleft())
        yield from map(_result, running)

    def _compile(self, is_usual: bool) -> ov.CompiledModel:
        settings = {
            "NUM_STREAMS": _streams(is_usual),
            "INFERENCE_NUM_THREADS": core_count(),
            "INFERENCE_PRECISION_HINT": "f32",  # Many processors default to 16 bits: too coarse for positions.
            "ENABLE_CPU_PINNING": False,
            "CPU_RUNTIME_CACHE_CAPACITY": 1500,  # Kernels for about a dozen tile sizes, at 15 MB a size.
        }
        shape = "x".join(map(str, self._usual)) if is_usual else "any"
        path = self._stem and Path(f"{self._stem}-{shape}-{core_count()}.compiled")
        if path and (parts := read_parts(path)):
            with suppress(RuntimeError):
                return ov.Core().import_model(io.BytesIO(parts[0]), "CPU", settings)
        model = _for_shape(self._model, self._usual) if is_usual else self._model
        compiled = ov.Core().compile_model(model, "CPU", settings)
        if path:
            with suppress(OSError):
                write_parts(path, [compiled.export_model().getvalue()])
        return compiled


@cache
def _streams(is_usual: bool) -> int:
    """Usual tiles are many, and fastest with a core each. Others may come singly, as from a camera, and get two."""
    return min(max(1, core_count() // (1 if is_usual else 2)), MOST_STREAMS)


def _for_shape(model: ov.Model, shape: tuple[int, int, int]) -> ov.Model:
    """A copy that picks cells from its maps as they lie in memory, channels last. With other shapes that is slower."""
    model = model.clone()
    for pick in model.get_ops():
        if pick.get_type_name() != "Gather" or "index_select" not in pick.get_friendly_name():
            continue
        turned = pick.input_value(0).get_node().input_value(0).get_node()
        if turned.get_type_name() == "Transpose" and len(turned.get_output_partial_shape(0)) == 4:
            cells = ops.transpose(turned.input_value(0), np.array([0, 2, 3, 1]))
            rows = ops.reshape(cells, np.array([-1, cells.get_output_partial_shape(0)[3].get_length()]), False)
            picked = ops.transpose(ops.gather(rows, pick.input_value(1), 0), np.array([1, 0]))
            pick.output(0).replace(picked.output(0))
    model.reshape({0: [1, *shape]})
    return model


def _result(request: ov.InferRequest) -> Boxes:
    request.wait()
    with CALLS:
        return Boxes(*(tensor.data.copy() for tensor in request.output_tensors[1:]))


def open_openvino(weights: Weights, notify: Notify, precision: str) -> OpenVinoEngine:
    """`precision` is "int8", "fp32", or "" for INT8 where it agrees with FP32."""
    if weights.path.is_dir():
        raise NotConvertible(f"{weights.name} does not run on OpenVINO.")
    folder = engine_folder(weights)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with CALLS, FileLock(folder / "lock"):
            preferred = _read_manifest(folder) or _build(weights, folder, notify)
            precision = precision or preferred
            model = ov.Core().read_model(*((folder / f"{precision}.{part}").read_bytes() for part in ("xml", "bin")))
    except OSError as error:
        raise ModelError(
            f"The engine cannot be kept in {folder}: {error.strerror}. Set TINYSPOT_CACHE to a folder with room."
        ) from error
    return OpenVinoEngine(model, precision, stem=folder / precision)


def engine_folder(weights: Weights) -> Path:
    # INT8 arithmetic differs between processors, so its check holds for this one only.
    with CALLS:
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
    from models.engines import openvino_build
    from models.networks.loading import load_network

    network = load_network(weights)
    if not network.traceable:
        raise NotConvertible(f"{weights.name} does not run on OpenVINO.")
    notify("Building the INT8 engine, once for this model")
    built = openvino_build.build(network, weights.name)
    for stale in folder.glob("*.compiled"):
        stale.unlink(missing_ok=True)
    for precision, model in (("int8", built.int8), ("fp32", built.fp32)):
        ov.save_model(model, folder / f"{precision}.xml", compress_to_fp16=False)
    preferred = "int8" if built.agreement >= openvino_build.LEAST_AGREEMENT else "fp32"
    if preferred == "fp32":
        notify("INT8 disagrees with FP32 for this model on this processor, so FP32 is used")
    manifest = {"precision": preferred, "agreement": built.agreement, "checksums": _checksums(folder)}
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    return preferred
