"""What an engine is."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Notify = Callable[[str], None]
TILE_MULTIPLE = 32
SHEET_WH = (640, 384)  # Most of the work comes in this one shape, which an engine can compile for.


class TileBoxes(NamedTuple):
    """One tile's boxes before merging, in the tile's pixels: (N, 4), (N,) and (N, D)."""

    xyxy: NDArray[np.float32]
    score: NDArray[np.float32]
    features: NDArray[np.float32]


class Engine(Protocol):
    name: str
    tile_side: int  # The largest tile that suits the network.
    gives_hints: bool  # Whether its faintest scores mark people who are too small for it.

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[TileBoxes]:
        """Yield each tile's boxes that score `floor` or more, in order, holding only a few tiles at once.

        Tiles are contiguous RGB, HxWx3, with sides that are multiples of TILE_MULTIPLE. Threads may share an engine.
        """
