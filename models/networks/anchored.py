"""What RetinaNet and Faster R-CNN share: torchvision's ResNet-50 with a feature pyramid, and anchor boxes."""

import math
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from models.networks.person_network import PersonNetwork, imagenet_scaled
from models.networks.trainable import State, Trainable
from models.weights import ModelError, Weights

COCO_CLASSES, PERSON = 91, 1
MOST_GROWTH = math.log(1000 / 16)


class Anchored(Trainable, PersonNetwork):
    """torchvision's own forward pass is not used: it rescales pictures, caps the boxes and has no ignore regions.

    `detector.anchors` is (levels, anchors a cell, 2), widths and heights in the network's pixels.
    """

    channels = 48

    def __init__(self, detector: Any, anchor_generator: Any) -> None:
        super().__init__()
        self.detector = detector
        corners = torch.stack(anchor_generator.cell_anchors)
        detector.register_buffer("anchors", corners[..., 2:] - corners[..., :2])

    def take_coco(self, state: State) -> None:
        self.detector.load_state_dict(state | {"anchors": self.detector.anchors})
        for norm in self._norms():  # They were trained with no epsilon.
            norm.weight.data *= ((norm.running_var + norm.eps) / norm.running_var).sqrt()

    def take_backbone(self, weights: Weights) -> None:
        """timm's ResNet-50 has torchvision's layers, under the same names. Raises ModelError."""
        from safetensors import SafetensorError  # Late: a YOLO trains without it.
        from safetensors.torch import load_file

        try:
            state = {name: tensor for name, tensor in load_file(weights.path).items() if not name.startswith("fc.")}
            self.detector.backbone.body.load_state_dict(state)
        except (SafetensorError, OSError, RuntimeError) as error:
            raise ModelError(f"{weights.path.name} is damaged, or not a ResNet-50.") from error
        self.name = weights.name

    def fixed_parts(self) -> list[nn.Module]:
        body = self.detector.backbone.body
        return [body.conv1, body.layer1, *self._norms()] if self.is_pretrained else []

    def person_network(self) -> PersonNetwork:
        # Folding is faster, and keeps the tiny variances of old channels out of FP16.
        for block in list(self.eval().detector.backbone.body.modules()):
            for (conv_name, conv), (norm_name, norm) in pairwise(list(block.named_children())):
                if isinstance(norm, nn.BatchNorm2d):
                    setattr(block, conv_name, fuse_conv_bn_eval(conv, norm))
                    setattr(block, norm_name, nn.Identity())
        for parameter in self.detector.parameters():
            if parameter.ndim == 4:
                parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
        return self.requires_grad_(False)

    def pyramid(self, tiles: Tensor) -> list[Tensor]:
        return list(self.detector.backbone(imagenet_scaled(self.pixels(tiles))).values())

    def anchor_boxes(self, tiles: Tensor, maps: list[Tensor]) -> list[Tensor]:
        """Each level's, as xyxy, ordered by row, column and anchor."""
        boxes = []
        for sizes, level in zip(self.detector.anchors.float(), maps, strict=True):
            cells = torch.cartesian_prod(*(torch.arange(length, device=tiles.device) for length in level.shape[2:]))
            centre = cell_centres(tiles, level, cells[:, 0], cells[:, 1])[:, None]
            boxes.append(torch.cat([centre - sizes / 2, centre + sizes / 2], dim=2).flatten(0, 1))
        return boxes

    def _norms(self) -> list[Any]:
        return [module for module in self.modules() if isinstance(module, nn.BatchNorm2d)]


def cell_centres(tiles: Tensor, level: Tensor, row: Tensor, column: Tensor) -> Tensor:
    """Where torchvision puts its anchors, and so where the COCO weights expect them."""
    return torch.stack(
        [column * (tiles.shape[2] // level.shape[3]), row * (tiles.shape[1] // level.shape[2])], 1
    ).float()


def moved(centre: Tensor, size: Tensor, deltas: Tensor) -> Tensor:
    """Boxes as xyxy, from (N, 4) shifts in sizes and logarithms of growth."""
    centre, half = centre + deltas[:, :2] * size, deltas[:, 2:].clamp(max=MOST_GROWTH).exp() * size / 2
    return torch.cat([centre - half, centre + half], dim=1)
