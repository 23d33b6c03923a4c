"""How many people a collection still misses, from a random sample of its cells.

People cluster, so a few cells hold most of those missed, and an even draw often meets none of them. Cells are drawn
by priority sampling instead, more readily where people are likely, and each find is weighed by its cell's chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats

# Enlarged three times, this fills 900 x 480 screen pixels, where a 6 px person stands 18 px tall.
CELL_WH = 300, 160
MIN_CHECKED = 20
MAX_DRAWN = 400
TAIL = 0.05
# The upper end allows for one more find: this many people in an average cell, or this many times the usual find.
UNSEEN_GROUP = 3
UNSEEN_TIMES = 1.5
# People with no box stand near those who have one: about this many for each who is under SMALL_PX, and for each box.
BESIDE_PERSON = 0.5
BESIDE_BOX = 0.1
SMALL_PX = 16
# The weight that goes by the boxes, to 1 spread evenly. Raising it overlooks people who are far from any box.
AIMED = 1.4


class Drawn(NamedTuple):
    """When this is the last cell checked, each cell so far had a chance of its `weight` times this `reach`."""

    frame: int
    xyxy: tuple[int, int, int, int]
    weight: float
    reach: float


@dataclass(frozen=True)
class Missed:
    """`low` to `high` is a 90% interval."""

    estimate: int
    low: int
    high: int


def _grids(sizes_wh: Sequence[tuple[int, int]]) -> NDArray[np.int64]:
    return np.ceil(np.divide(sizes_wh, CELL_WH)).astype(np.int64)


def count_cells(sizes_wh: Sequence[tuple[int, int]]) -> int:
    return int(_grids(sizes_wh).prod(axis=1).sum())


def expected_at(chance: Floats, is_waiting: NDArray[np.bool_], size: Floats) -> Floats:
    """How many missed people each box points to. `chance` is 1 for a confirmed box, and 0 for a rejected one."""
    return np.asarray(chance * (is_waiting + BESIDE_PERSON * SMALL_PX / size.clip(SMALL_PX)) + BESIDE_BOX)


def draw_cells(
    sizes_wh: Sequence[tuple[int, int]],
    frames: NDArray[np.intp],
    centres: Floats,
    expected: Floats,
    rng: np.random.Generator,
) -> list[Drawn]:
    """Up to MAX_DRAWN cells, none twice. `frames` and `centres` place each box, and `expected` weighs it."""
    grids = _grids(sizes_wh)
    firsts = np.pad(grids.prod(axis=1).cumsum(), (1, 0))
    across, down = (centres / np.array(sizes_wh)[frames] * grids[frames]).astype(int).clip(0, grids[frames] - 1).T
    in_cell = np.bincount(firsts[frames] + down * grids[frames, 0] + across, expected, firsts[-1])
    weight = 1 + AIMED * in_cell / (in_cell.mean() or 1)
    turn = rng.random(len(weight)) / weight
    order = np.argsort(turn)[: MAX_DRAWN + 1]
    drawn = []
    for number, reach in zip(order[:MAX_DRAWN].tolist(), [*turn[order[1:]].tolist(), 1.0], strict=False):
        index = int(firsts.searchsorted(number, side="right")) - 1
        (width, height), (columns, rows) = sizes_wh[index], grids[index].tolist()
        row, column = divmod(number - int(firsts[index]), columns)
        left, right = (width * edge // columns for edge in (column, column + 1))
        top, bottom = (height * edge // rows for edge in (row, row + 1))
        drawn.append(Drawn(index, (left, top, right, bottom), float(weight[number]), reach))
    return drawn


def estimate(found: Sequence[int], weights: Sequence[float], reach: float, confirmed_elsewhere: int = 0) -> Missed:
    """The people missed outside the checked cells. `found` is what was missing in each of those.

    The interval is Fay and Feuer's for a weighted sum of counts, with a cell, not a person, as the unit.
    """
    # Imported here: it is slow, and few pages need it.
    from scipy.special import gammaincinv

    def quantile(mean: float, variance: float, share: float) -> float:
        return gammaincinv(mean**2 / variance, share) * variance / mean if mean else 0

    people, chance = np.array(found), (np.array(weights) * reach).clip(max=1)
    others = (1 - chance) / chance  # The unchecked cells that each stands for.
    mean, variance = people @ others, people**2 @ (others / chance)
    average = (1 - chance).sum() / (chance[chance < 1].sum() or 1)
    unseen = max(UNSEEN_GROUP * average, UNSEEN_TIMES * variance / mean if mean else 0)
    figures = mean, quantile(mean, variance, TAIL), quantile(mean + unseen, variance + unseen**2, 1 - TAIL)
    return Missed(*(max(0, round(value) - confirmed_elsewhere) for value in figures))
