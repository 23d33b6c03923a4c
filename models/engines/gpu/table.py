"""A batch's boxes as one table, which leaves the card in one copy of a fixed shape."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from models.engines.engine import TileBoxes
from models.networks.person_network import PersonNetwork

TILE, SCORE, XYXY, FEATURES = 0, 1, slice(2, 6), slice(6, None)


class Tabled(nn.Module):
    """The network's outputs side by side. Without a floor there is a row for every cell."""

    def __init__(self, network: PersonNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, tiles: Tensor, floor: Tensor | None = None) -> Tensor:
        tile, xyxy, score, features = self.network(tiles, floor)
        return torch.cat([tile[:, None].float(), score[:, None], xyxy, features], dim=1)


def shortlist(table: Tensor, tiles: int, floor: float, rows: int) -> Tensor:
    """The first `rows`, once the boxes that are not below `floor` stand first, by tile. The rest's tile is `tiles`."""
    tile, order = torch.where(table[:, SCORE] < floor, tiles, table[:, TILE].clamp(max=tiles)).sort(stable=True)
    listed = table.index_select(0, order[:rows])
    listed[:, TILE] = tile[:rows]
    return listed


def download(listed: Tensor) -> Callable[[], NDArray[np.float32]]:
    """Starts the copy. The result waits for it, and not for the work that is sent to the card after it."""
    if not listed.is_cuda:
        return lambda: listed.cpu().numpy()
    copy, done = listed.to("cpu", non_blocking=True), torch.cuda.Event(blocking=True)
    done.record()

    def wait() -> NDArray[np.float32]:
        done.synchronize()
        return copy.numpy()

    return wait


def by_tile(listed: NDArray[np.float32], tiles: int) -> list[TileBoxes]:
    starts = listed[:, TILE].searchsorted(np.arange(tiles + 1, dtype=np.float32)).tolist()
    parts = (listed[start:stop] for start, stop in pairwise(starts))
    return [TileBoxes(rows[:, XYXY], rows[:, SCORE], rows[:, FEATURES]) for rows in parts]
