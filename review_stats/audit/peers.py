"""How the model does on labels like a given one: of its size, from its capture, in its picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats

SIZE_EDGES = (8, 12, 20, 32, 64)
SIZE_SPREAD = 0.3  # In log size: labels a third larger or smaller still count as peers.
# A narrower group overrules a wider one once it has about this many peers.
WIDER_GROUP_WEIGHT = 15
MAX_PEERS = 1000
MIN_LABELS = 10


@dataclass(frozen=True)
class BlindSpot:
    """The model misses most labels of one `size`, or else of one `capture`."""

    size: str | None
    capture: str | None
    labels: int
    missed: int


def share_as_low(
    values: Floats, size: Floats, groupings: Sequence[NDArray[np.integer]], asked: NDArray[np.intp], guess: Floats
) -> Floats:
    """For each `asked` row, the share of its peers whose value is as low as its own, or lower.

    Each grouping, widest first, refines the answer of the one before. The first refines `guess`.
    """
    share, log_size = guess.astype(float), np.log(size)
    for group in groupings:
        members = _rows_by_group(group)
        for key, places in _rows_by_group(group[asked]).items():
            peers = members[key][:: -(-len(members[key]) // MAX_PEERS)]
            for some in np.array_split(places, -(-len(places) // MAX_PEERS)):
                rows = asked[some, None]
                weight = np.exp(-(((log_size[rows] - log_size[peers]) / SIZE_SPREAD) ** 2) / 2) * (rows != peers)
                low = (weight * (values[peers] <= values[rows])).sum(axis=1)
                share[some] = (low + WIDER_GROUP_WEIGHT * share[some]) / (weight.sum(axis=1) + WIDER_GROUP_WEIGHT)
    return share


def _rows_by_group(group: NDArray[np.integer]) -> dict[int, NDArray[np.intp]]:
    order = np.argsort(group, kind="stable")
    keys, starts = np.unique(group[order], return_index=True)
    return dict(zip(keys.tolist(), np.split(order, starts[1:]), strict=False))


def blind_spots(
    missed: NDArray[np.bool_], size: Floats, capture: NDArray[np.integer], names: Sequence[str]
) -> tuple[list[BlindSpot], NDArray[np.bool_]]:
    """The sizes and captures whose labels the model mostly misses, and which labels lie in one of them."""
    middle = (f"{low} to {high} px" for low, high in pairwise(SIZE_EDGES))
    bands = [f"under {SIZE_EDGES[0]} px", *middle, f"{SIZE_EDGES[-1]} px or more"]
    groups = [(bands[key], None, rows) for key, rows in _rows_by_group(np.digitize(size, SIZE_EDGES)).items()]
    spots, blind = [], np.zeros(len(size), np.bool_)
    for band, name, rows in (*groups, *((None, names[key], rows) for key, rows in _rows_by_group(capture).items())):
        if len(rows) >= MIN_LABELS and missed[rows].mean() > 0.5:
            spots.append(BlindSpot(band, name, len(rows), int(missed[rows].sum())))
            blind[rows] = True
    return spots, blind
