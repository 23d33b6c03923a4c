"""How alike two boxes are, for (N, 4) pairs of xyxy. A box loss is 1 less the measure."""

import math

import torch
from torch import Tensor

EPSILON = 1e-7
WASSERSTEIN_PX = 12.8  # The distance at which likeness falls to 1/e.


def iou(found: Tensor, true: Tensor) -> Tensor:
    corners = torch.minimum(found[:, 2:], true[:, 2:]) - torch.maximum(found[:, :2], true[:, :2])
    common = corners.clamp(min=0).prod(dim=1)
    return common / (_size(found).prod(dim=1) + _size(true).prod(dim=1) - common + EPSILON)


def ciou(found: Tensor, true: Tensor) -> Tensor:
    """Complete IoU: less the distance between the centres, and the difference in shape."""
    overlap = iou(found, true)
    shape = (2 / math.pi * (_angle(true) - _angle(found))) ** 2
    weight = (shape / (1 - overlap + shape + EPSILON)).detach()
    return overlap - _apart(found, true) - weight * shape


def eiou(found: Tensor, true: Tensor) -> Tensor:
    """Efficient IoU: less the distance between the centres, and the differences in width and in height."""
    sides = ((_size(found) - _size(true)) ** 2 / (_hull(found, true) ** 2 + EPSILON)).sum(dim=1)
    return iou(found, true) - _apart(found, true) - sides


def wasserstein(found: Tensor, true: Tensor) -> Tensor:
    """The normalised Wasserstein likeness of the boxes as Gaussians. A pixel's error costs the same at any size."""
    differences = torch.cat([_centre(found) - _centre(true), (_size(found) - _size(true)) / 2], dim=1)
    return torch.exp(-differences.norm(dim=1) / WASSERSTEIN_PX)


def _size(xyxy: Tensor) -> Tensor:
    return xyxy[:, 2:] - xyxy[:, :2]


def _centre(xyxy: Tensor) -> Tensor:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def _angle(xyxy: Tensor) -> Tensor:
    width, height = _size(xyxy).unbind(1)
    return torch.atan(width / (height + EPSILON))


def _hull(found: Tensor, true: Tensor) -> Tensor:
    return torch.maximum(found[:, 2:], true[:, 2:]) - torch.minimum(found[:, :2], true[:, :2])


def _apart(found: Tensor, true: Tensor) -> Tensor:
    return ((_centre(found) - _centre(true)) ** 2).sum(dim=1) / ((_hull(found, true) ** 2).sum(dim=1) + EPSILON)
