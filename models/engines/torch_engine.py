"""PyTorch in FP32, a tile at a time: for networks that OpenVINO cannot run, and to check the other engines by."""

import threading
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray

from models.engines.engine import TileBoxes, require_finite
from models.networks.person_network import PersonNetwork


class TorchEngine:
    def __init__(self, network: PersonNetwork, device: str) -> None:
        self.name, self.tile_side, self.gives_hints = (
            f"PyTorch {device.upper()}",
            network.tile_side,
            network.gives_hints,
        )
        self._network, self._device = network.to(device, torch.float32), device
        self._lock = threading.Lock()  # Some heads cache by shape.

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[TileBoxes]:
        for tile in tiles:
            with self._lock, torch.inference_mode():
                given = (torch.tensor(each, device=self._device) for each in (tile[None], floor))
                _, *columns = self._network(*given)
            yield require_finite(TileBoxes(*(column.cpu().numpy() for column in columns)))
