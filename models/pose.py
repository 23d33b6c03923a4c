"""The pose network, on the same kind of engine as the detector."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from models.engines.cache import read_parts, write_parts
from models.engines.engine import Engine, accelerator
from models.weights import ModelError, Weights

CROP_PX = 192
# Change the name when the network's outputs change, so that cached engines are rebuilt.
_CACHED = "keypoints-1.zip"
_PARTS = ("model.xml", "model.bin")


class Poses(NamedTuple):
    """One crop's candidates, not merged, in its pixels: (N, 4), (N,), and (N, 17, 3) of x, y and confidence."""

    xyxy: NDArray[np.float32]
    score: NDArray[np.float32]
    keypoints: NDArray[np.float32]


class PoseNetwork:
    """Raises ModelError. A cached OpenVINO engine starts without torch."""

    def __init__(self, weights: Weights) -> None:
        choice = os.environ.get("TINYSPOT_ENGINE", "").strip().lower() or accelerator() or "openvino"
        self._engine = _open(weights, choice)

    def run(self, crops: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[Poses]:
        """Yield the candidates that score `floor` or more in each RGB crop of CROP_PX a side."""
        for boxes in self._engine.run(map(np.ascontiguousarray, crops), floor):
            yield Poses(boxes.xyxy, boxes.score, boxes.features.reshape(-1, 17, 3))


def _open(weights: Weights, choice: str) -> Engine:
    if choice.startswith("openvino"):
        from models.engines.openvino_engine import CALLS, NotConvertible

        with CALLS, suppress(NotConvertible):
            return _open_openvino(weights)
    from models.engines.torch_engine import TorchEngine
    from models.networks.yolo_pose import load_pose

    return TorchEngine(load_pose(weights), choice if choice in ("cuda", "mps") else "cpu")


def _open_openvino(weights: Weights) -> Engine:
    import openvino as ov

    from models.engines.openvino_engine import OpenVinoEngine, engine_folder

    path = engine_folder(weights) / _CACHED
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            parts = read_parts(path) or _build(weights, path)
    except OSError as error:
        raise ModelError(
            f"The engine cannot be kept in {path.parent}: {error.strerror}. Set TINYSPOT_CACHE to a folder with room."
        ) from error
    return OpenVinoEngine(ov.Core().read_model(*parts), "fp32", (CROP_PX, CROP_PX), path.with_suffix(""))


def _build(weights: Weights, path: Path) -> list[bytes]:
    import openvino as ov

    from models.engines.openvino_build import convert, sample_crops
    from models.networks.yolo_pose import load_pose

    model = convert(load_pose(weights), weights.name, sample_crops(1)[0])
    with tempfile.TemporaryDirectory() as folder:
        ov.save_model(model, Path(folder, _PARTS[0]), compress_to_fp16=False)
        parts = [Path(folder, name).read_bytes() for name in _PARTS]
    write_parts(path, parts)
    return parts
