"""What an engine is, and which one a machine gets."""

import ctypes
import os
import platform
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from models.weights import ModelError, Weights

Notify = Callable[[str], None]
ENGINES = ("cuda", "mps", "openvino-int8", "openvino-fp32", "pytorch")
TILE_MULTIPLE = 32
YOLO_TILE_SIDE = 1280  # A larger tile wastes less on overlap, and spends more on attention and memory.

SHEET_WH = (640, 384)  # Most of the work comes in this one shape, which an engine can compile for.


class Boxes(NamedTuple):
    """One tile's boxes before merging, in the tile's pixels: (N, 4), (N,) and (N, D)."""

    xyxy: NDArray[np.float32]
    score: NDArray[np.float32]
    features: NDArray[np.float32]


class Engine(Protocol):
    name: str
    tile_side: int  # The largest tile that suits the network.
    gives_hints: bool  # Whether its faintest scores mark people who are too small for it.

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[Boxes]:
        """Yield each tile's boxes that score `floor` or more, in order, holding only a few tiles at once.

        Tiles are contiguous RGB, HxWx3, with sides that are multiples of TILE_MULTIPLE. Threads may share an engine.
        """


def open_engine(weights: Weights, notify: Notify) -> Engine:
    """The fastest engine here, or the one that TINYSPOT_ENGINE names. Raises ModelError."""
    forced = os.environ.get("TINYSPOT_ENGINE", "").strip().lower()
    if forced and forced not in ENGINES:
        raise ModelError(f"TINYSPOT_ENGINE is {forced!r}, but must be one of {', '.join(ENGINES)}.")
    choice = forced or accelerator() or "openvino"
    # Imported late: a cached OpenVINO engine starts without torch.
    if choice.startswith("openvino"):
        from models.engines.openvino_engine import NotConvertible, open_openvino

        try:
            return open_openvino(weights, notify, precision=choice.partition("-")[2])
        except NotConvertible as error:
            if forced:
                raise
            notify(f"{error} Using PyTorch.")
    from models.engines.torch_engine import TorchEngine
    from models.networks.loading import load_network

    return TorchEngine(load_network(weights), choice if choice in ("cuda", "mps") else "cpu")


def accelerator() -> str | None:
    on_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    if not (on_apple_silicon or _has_nvidia_driver()):
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
