"""The CPU engine: OpenVINO."""

import io
import threading
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import openvino as ov
import openvino.opset13 as ops
from numpy.typing import NDArray

from base.files import atomic_write
from base.zips import DAMAGED_ZIP
from models.engines.engine import SHEET_WH, TileBoxes, require_finite
from models.environment import core_count
from models.kinds import YOLO_TILE_SIDE
from models.weights import ModelError

MOST_STREAMS = 8  # Each holds a tile's activations.
# Two threads that make their first calls into OpenVINO together can deadlock the process. Waiting needs no lock.
CALLS = threading.RLock()


class NotConvertible(ModelError):
    """The model is sound, but does not run on OpenVINO."""


@cache
def core() -> ov.Core:
    """Never freed. Each sets its thread's signal stack, and freeing two out of order makes any later signal a crash."""
    return ov.Core()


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

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[TileBoxes]:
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
                return core().import_model(io.BytesIO(parts[0]), "CPU", settings)
        model = _for_shape(self._model, self._usual) if is_usual else self._model
        compiled = core().compile_model(model, "CPU", settings)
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


def _result(request: ov.InferRequest) -> TileBoxes:
    request.wait()
    with CALLS:
        return require_finite(TileBoxes(*(tensor.data.copy() for tensor in request.output_tensors[1:])))


def read_parts(path: Path) -> list[bytes]:
    """From an archive, whose checksums show damage. Nothing, where it is missing or damaged."""
    with suppress(OSError, *DAMAGED_ZIP), zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist()]
    return []


def write_parts(path: Path, parts: Sequence[bytes]) -> None:
    with atomic_write(path, concurrent=True) as partial, zipfile.ZipFile(partial, "w") as archive:
        for number, part in enumerate(parts):
            archive.writestr(str(number), part)
