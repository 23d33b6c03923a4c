"""Which cells of the head learn which person: task-aligned assignment, over the cells near each person only.

Ultralytics compares every person with every cell, which is slow in a crowd and the same for small people.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from training.trainer.losses import overlap

REACH = 2  # Cells each way from a person's centre, on every level.
BEST = 10
TINY_PX = 16


class Pairs(NamedTuple):
    """A row for each cell that could learn a person. `cell` indexes (picture, row, column), flattened."""

    person: Tensor
    cell: Tensor
    centre: Tensor


def candidates(
    people: Tensor, picture: Tensor, grid_wh: tuple[int, int], stride: int, bins: int, finest: bool
) -> Pairs:
    """One level's cells whose centre is in the box. On the finest, someone between centres gets the nearest."""
    steps = torch.arange(-REACH, REACH + 1, device=people.device)
    offsets = torch.cartesian_prod(steps, steps)
    cells = ((people[:, :2] + people[:, 2:]) / (2 * stride)).long()[:, None] + offsets
    centres = (cells + 0.5) * stride
    edges = torch.cat([centres - people[:, None, :2], people[:, None, 2:] - centres], dim=2)
    fits = ((edges.amin(dim=2) > 0) | ((offsets == 0).all(dim=1) & finest)) & (edges.amax(dim=2) < (bins - 1) * stride)
    fits &= ((cells >= 0) & (cells < torch.tensor(grid_wh, device=people.device))).all(dim=2)
    person, near = fits.nonzero(as_tuple=True)
    column, row = cells[person, near].unbind(1)
    return Pairs(person, (picture[person] * grid_wh[1] + row) * grid_wh[0] + column, centres[person, near])


@torch.no_grad()
def assign(pairs: Pairs, found: Tensor, score: Tensor, people: Tensor, wasserstein: bool) -> tuple[Tensor, Tensor]:
    """The rows of `pairs` that are taught, and the score that each should give. `found` and `score` are by pair."""
    true = people[pairs.person]
    likeness = overlap.ciou(found, true).clamp(min=0.01)
    if wasserstein:
        tiny = (true[:, 2:] - true[:, :2]).prod(dim=1) < TINY_PX**2
        likeness = torch.where(tiny, overlap.wasserstein(found, true), likeness)
    fit = (score.sqrt() * likeness**6).clamp(min=1e-30)
    rows = (_rank_within(pairs.person, fit) < BEST).nonzero()[:, 0]
    rows = rows[_rank_within(pairs.cell[rows], likeness[rows]) == 0]  # A cell learns one person.
    person = pairs.person[rows]

    def best(values: Tensor) -> Tensor:
        return values.new_zeros(len(people)).scatter_reduce(0, person, values[rows], "amax")[person]

    return rows, fit[rows] / best(fit) * best(likeness)


def _rank_within(group: Tensor, value: Tensor) -> Tensor:
    """Each row's place in its group, from 0 for the highest value."""
    order = value.argsort(descending=True, stable=True)
    order = order[group[order].argsort(stable=True)]
    places = torch.arange(len(order), device=order.device) - torch.searchsorted(group[order], group[order])
    return torch.empty_like(places).scatter(0, order, places)
