"""The pose network, on the same kind of engine as the detector."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.engines.choice import accelerator
from models.engines.engine import Engine
from models.weights import Weights

CROP_PX = 192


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
        from models.engines.openvino_cache import open_pose
        from models.engines.openvino_engine import NotConvertible

        with suppress(NotConvertible):
            return open_pose(weights, (CROP_PX, CROP_PX))
    from models.engines.torch_engine import TorchEngine
    from models.networks.yolo_pose import load_pose

    return TorchEngine(load_pose(weights), choice if choice in ("cuda", "mps") else "cpu")
