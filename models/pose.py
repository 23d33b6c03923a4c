"""The pose network, on the same kind of engine as the detector."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.engines.choice import on_gpu
from models.engines.devices import forced_engine
from models.engines.engine import Engine
from models.weights import Weights

if TYPE_CHECKING:
    from models.networks.person_network import PersonNetwork

CROP_PX = 192


class Poses(NamedTuple):
    """One crop's candidates, not merged, in its pixels: (N, 4), (N,), and (N, 17, 3) of x, y and confidence."""

    xyxy: NDArray[np.float32]
    score: NDArray[np.float32]
    keypoints: NDArray[np.float32]


class PoseNetwork:
    """Raises ModelError. A cached OpenVINO engine starts without torch."""

    def __init__(self, weights: Weights) -> None:
        self._engine = on_gpu(weights, _load, None) or _on_cpu(weights)

    def run(self, crops: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[Poses]:
        """Yield the candidates that score `floor` or more in each RGB crop of CROP_PX a side."""
        for boxes in self._engine.run(map(np.ascontiguousarray, crops), floor):
            yield Poses(boxes.xyxy, boxes.score, boxes.features.reshape(-1, 17, 3))


def _on_cpu(weights: Weights) -> Engine:
    if forced_engine() != "pytorch":
        from models.engines.openvino_cache import open_pose
        from models.engines.openvino_engine import NotConvertible

        with suppress(NotConvertible):
            return open_pose(weights, (CROP_PX, CROP_PX))
    from models.engines.torch_engine import TorchEngine

    return TorchEngine(_load(weights), "cpu")


def _load(weights: Weights) -> "PersonNetwork":
    from models.networks.yolo_pose import load_pose

    return load_pose(weights)
