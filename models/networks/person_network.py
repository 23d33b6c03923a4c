"""Detectors cut down to people, all with the same input and output."""

import torch
from torch import Tensor, nn

from models.kinds import YOLO_TILE_SIDE

Outputs = tuple[Tensor, Tensor, Tensor, Tensor]


class PersonNetwork(nn.Module):
    """Takes uint8 RGB tiles as (B, H, W, 3), H and W multiples of 32, and a score floor.

    Returns one row for each box above the floor, not yet merged: the tile's index, `xyxy` in the
    tile's pixels, the score, and features.
    """

    tile_side = YOLO_TILE_SIDE
    gives_hints = False
    traceable = False  # Whether one trace holds for every tile size, as OpenVINO needs.
    is_dense = False  # Whether it takes a floor of None, and then gives a row for every cell: a fixed shape.
    is_recordable = False  # Whether it then never waits for the card, as a CUDA graph needs.

    def pixels(self, tiles: Tensor) -> Tensor:
        return tiles.permute(0, 3, 1, 2).to(next(self.parameters()).dtype) / 255


def cells_above(scores: Tensor, floor: Tensor | None) -> tuple[Tensor, ...]:
    """The index along each axis of the scores that reach `floor`, or with None of them all. NaN is kept, to be seen."""
    if floor is None:
        axes = [torch.arange(length, device=scores.device) for length in scores.shape]
        return tuple(axis.flatten() for axis in torch.meshgrid(axes, indexing="ij"))
    return torch.nonzero((scores < floor).logical_not()).unbind(1)


def query_outputs(tiles: Tensor, cxcywh: Tensor, score: Tensor, features: Tensor, floor: Tensor | None) -> Outputs:
    """Outputs of a DETR-like network, from (B, queries, ...) tensors with boxes as fractions of the tile."""
    tile, query = cells_above(score, floor)
    centre, size = cxcywh[tile, query].float().chunk(2, dim=1)
    size_wh = torch.tensor([tiles.shape[2], tiles.shape[1]] * 2, device=tiles.device)
    xyxy = torch.cat([centre - size / 2, centre + size / 2], dim=1) * size_wh
    return tile, xyxy, score[tile, query].float(), features[tile, query].float()


MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)


def imagenet_scaled(pixels: Tensor) -> Tensor:
    """From (B, 3, H, W) RGB between 0 and 1."""
    mean, deviation = pixels.new_tensor([MEAN, DEVIATION])[..., None, None]
    return (pixels - mean) / deviation
