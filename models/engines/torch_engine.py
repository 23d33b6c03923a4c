"""PyTorch engines: CUDA in FP16, Apple's GPU, and any CPU."""

import threading
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

import numpy as np
import torch
from numpy.typing import NDArray

from models.engines.engine import TileBoxes
from models.networks.person_network import PersonNetwork
from models.weights import ModelError

NAMES = {"cuda": "CUDA FP16", "mps": "PyTorch on Apple GPU", "cpu": "PyTorch CPU"}
# A generous guess at a mid-sized YOLO's activations. Running out of memory corrects it.
CARD_BYTES_A_PIXEL = 400
MOST_BATCH_PIXELS = 32_000_000


class TorchEngine:
    """Runs tiles of one size together, up to `batch_pixels`, which is halved whenever the card runs out of memory."""

    def __init__(self, network: PersonNetwork, device: str) -> None:
        if device != "cpu" and not (torch.cuda if device == "cuda" else torch.backends.mps).is_available():
            raise ModelError(f"The {device} engine was asked for, but PyTorch finds no such device.")
        self.name = NAMES[device]
        self.tile_side, self.gives_hints = network.tile_side, network.gives_hints
        self._device = device
        self._lock = threading.Lock()  # Some heads cache by shape, and a batch may fill the card.
        self._network = network.to(device, torch.float16 if device == "cuda" else torch.float32)
        self.batch_pixels = 0  # One tile at a time: batches gain nothing on a CPU.
        if device == "cuda":
            self.batch_pixels = min(torch.cuda.mem_get_info()[0] // CARD_BYTES_A_PIXEL, MOST_BATCH_PIXELS)

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[TileBoxes]:
        for (height, width, _), alike in groupby(tiles, key=lambda tile: tile.shape):
            while batch := list(islice(alike, max(1, self.batch_pixels // (height * width)))):
                yield from self._run_or_split(batch, floor)

    def _run_or_split(self, batch: list[NDArray[np.uint8]], floor: float) -> list[TileBoxes]:
        try:
            return self._run_batch(batch, floor)
        except torch.OutOfMemoryError as error:
            if len(batch) == 1:
                raise ModelError(
                    "The graphics card has too little free memory for one tile. "
                    "Close other programs that use it, or set TINYSPOT_ENGINE=openvino-int8."
                ) from error
        # Outside the handler, whose traceback would keep the failed batch's tensors alive.
        torch.cuda.empty_cache()
        half = len(batch) // 2
        self.batch_pixels = min(self.batch_pixels, half * batch[0].shape[0] * batch[0].shape[1])
        return self._run_or_split(batch[:half], floor) + self._run_or_split(batch[half:], floor)

    @torch.inference_mode()
    def _run_batch(self, batch: list[NDArray[np.uint8]], floor: float) -> list[TileBoxes]:
        with self._lock:
            tiles = torch.from_numpy(np.stack(batch)).to(self._device)
            outputs = self._network(tiles, torch.tensor(floor, device=self._device))
            tile, *columns = (output.cpu().numpy() for output in outputs)
        return [TileBoxes(*(column[tile == index] for column in columns)) for index in range(len(batch))]
