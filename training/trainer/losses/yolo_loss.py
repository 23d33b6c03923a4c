"""YOLO11's loss for one class, with ignore regions. Boxes are decoded only at cells that are near a person."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from models.networks.yolo import Neck
from training.trainer.feeding import tiles_of
from training.trainer.losses import overlap
from training.trainer.losses.assigner import Pairs, assign, candidates
from training.trainer.recipe import Recipe
from training.trainer.sampling.samples import Sample
from training.trainer.speed import low_precision

BOX_WEIGHT = 7.5
EDGE_WEIGHT = 1.5
UNCHECKED_PULL = 0.15


class LevelOutput(NamedTuple):
    """`logits` is (B, H, W). `to_edges` turns a cell of `box_features`, (B, C, H, W), into four distributions."""

    logits: Tensor
    box_features: Tensor
    to_edges: Any
    stride: int


def yolo_parts(model: Any) -> tuple[Any, Any]:
    """The neck and the head of a YOLO, or of YOLO-NAS."""
    return model.parts() if hasattr(model, "parts") else (Neck(model.model, 3), model.model[-1])


def yolo_loss(model: Any, samples: Sequence[Sample], recipe: Recipe) -> Tensor:
    with low_precision(next(model.parameters()).device.type):
        levels = forward(model, samples)
    if levels[0].logits.is_mps:  # Apple's GPU would keep a graph for each number of people.
        levels = [one._replace(logits=one.logits.cpu(), box_features=one.box_features.cpu()) for one in levels]
    return loss(levels, samples, recipe)


def forward(model: Any, samples: Sequence[Sample]) -> list[LevelOutput]:
    neck, head = yolo_parts(model)
    tiles = tiles_of(samples, head.cv3[0][-1].bias.device)
    maps = neck(tiles.permute(0, 3, 1, 2) / 255)
    return [
        LevelOutput(kind(features)[:, 0].float(), box[:-1](features), box[-1], int(stride))
        for features, box, kind, stride in zip(maps, head.cv2, head.cv3, head.stride, strict=True)
    ]


def loss(levels: Sequence[LevelOutput], samples: Sequence[Sample], recipe: Recipe) -> Tensor:
    logits = torch.cat([level.logits.flatten() for level in levels])
    people = torch.from_numpy(np.concatenate([sample.people for sample in samples])).to(logits)
    picture = torch.tensor([index for index, one in enumerate(samples) for _ in one.people], dtype=torch.long)
    pairs, edges, stride = _near_people(levels, people, picture.to(logits.device))
    bins = torch.arange(edges.shape[2]).to(edges)
    distance = edges.softmax(dim=2) @ bins * stride
    found = torch.cat([pairs.centre - distance[:, :2], pairs.centre + distance[:, 2:]], dim=1)
    rows, wanted = assign(pairs, found, logits[pairs.cell].sigmoid(), people, recipe.assigner == "wasserstein")
    cell, true, centre = pairs.cell[rows], people[pairs.person[rows]], pairs.centre[rows]

    target = torch.zeros_like(logits).index_put((cell,), wanted)
    counts = torch.cat([_background_weights(level, samples) for level in levels]).to(logits).index_fill(0, cell, 1)
    class_loss = functional.binary_cross_entropy_with_logits(logits, target, counts, reduction="sum")
    box_loss = 1 - (overlap.eiou if recipe.box_loss == "eiou" else overlap.ciou)(found[rows], true)
    # Distribution focal loss: the two bins on either side of the true distance share it.
    true_distance = (torch.cat([centre - true[:, :2], true[:, 2:] - centre], dim=1) / stride[rows]).clamp(min=0)
    shares = (1 - (true_distance[..., None] - bins).abs()).clamp(min=0)
    edge_loss = -(shares * edges[rows].log_softmax(dim=2)).sum(dim=2).mean(dim=1)
    total = recipe.class_weight * class_loss + (wanted * (BOX_WEIGHT * box_loss + EDGE_WEIGHT * edge_loss)).sum()
    return total / wanted.sum().clamp(min=1)


def _near_people(levels: Sequence[LevelOutput], people: Tensor, picture: Tensor) -> tuple[Pairs, Tensor, Tensor]:
    """The candidates of all levels, with each one's edge logits as (N, 4, bins) and its stride as (N, 1)."""
    parts, start = [], 0
    for level in levels:
        _, height, width = level.logits.shape
        bins = level.to_edges.out_channels // 4
        pairs = candidates(people, picture, (width, height), level.stride, bins, finest=not start)
        features = level.box_features.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, pairs.cell).float()
        weight, bias = level.to_edges.weight.flatten(1).to(features), level.to_edges.bias.to(features)
        edges = functional.linear(features, weight, bias).view(-1, 4, bins)
        stride = torch.full_like(pairs.centre[:, :1], level.stride)
        parts.append((pairs.person, pairs.cell + start, pairs.centre, edges, stride))
        start += level.logits.numel()
    person, cell, centre, edges, stride = (torch.cat(column) for column in zip(*parts, strict=True))
    return Pairs(person, cell, centre), edges, stride


def _background_weights(level: LevelOutput, samples: Sequence[Sample]) -> Tensor:
    """How much each cell counts as background: 0 if it touches an ignore region, and 1 where it was checked.

    Elsewhere in a half-checked picture, a high score may be a person without a label. So that is pulled down no harder
    than a score of `UNCHECKED_PULL` would be, as in positive-unlabelled learning.
    """
    counts, unchecked = np.ones(level.logits.shape, np.float32), np.zeros(level.logits.shape, bool)
    for own, open_ground, sample in zip(counts, unchecked, samples, strict=True):
        _paint(own, sample.ignore / level.stride, 0)
        if sample.checked is not None:
            open_ground[:] = True
            _paint(open_ground, sample.checked / level.stride, False)
    weights = torch.from_numpy(counts)
    if unchecked.any():
        gentle = (UNCHECKED_PULL / level.logits.detach().sigmoid().cpu()).clamp(max=1)
        weights = torch.where(torch.from_numpy(unchecked), weights * gentle, weights)
    return weights.flatten()


def _paint(cells: NDArray[Any], xyxy: NDArray[np.floating], value: float) -> None:
    for left, top, right, bottom in np.hstack([xyxy[:, :2], np.ceil(xyxy[:, 2:])]).astype(int).tolist():
        cells[top:bottom, left:right] = value
