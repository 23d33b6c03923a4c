"""Ultralytics checkpoints as person networks."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import head as heads

from models.classes import person_classes
from models.networks.checkpoint import load_checkpoint
from models.networks.person_network import Outputs, PersonNetwork, cells_above, query_outputs
from models.weights import ModelError, Weights


def load_yolo(weights: Weights) -> PersonNetwork:
    return person_network(load_checkpoint(weights), weights.path.name)


def person_network(model: Any, name: str) -> PersonNetwork:
    """This fuses `model`, which can then no longer be trained."""
    head = model.model[-1]
    unsupported = (heads.OBB, heads.WorldDetect, heads.YOLOEDetect)
    if not isinstance(head, heads.Detect | heads.RTDETRDecoder) or isinstance(head, unsupported):
        raise ModelError(f"{name} is not a detector of upright boxes: its head is {type(head).__name__}.")
    channels = next(module for module in model.modules() if isinstance(module, nn.Conv2d)).in_channels
    if channels not in (1, 3):
        raise ModelError(f"{name} takes pictures with {channels} channels, not colour or grey ones.")
    names = getattr(model, "names", {})
    classes = person_classes(names if isinstance(names, dict) else dict(enumerate(names)), name)
    model.fuse(verbose=False)
    kind = RealTimeDetr if isinstance(head, heads.RTDETRDecoder) else Yolo
    return kind(Neck(model.model, channels), head, classes).eval().requires_grad_(False)


class Neck(nn.Module):
    """Every layer but the head. Returns the maps that the head reads."""

    def __init__(self, layers: Any, channels: int) -> None:
        super().__init__()
        self.layers = layers[:-1]
        self.sources = [layer.f for layer in layers]
        self.grey = channels == 1

    def forward(self, pixels: Tensor) -> list[Tensor]:
        if self.grey:
            pixels = 0.299 * pixels[:, :1] + 0.587 * pixels[:, 1:2] + 0.114 * pixels[:, 2:]
        maps: list[Tensor] = []
        for layer, source in zip(self.layers, self.sources, strict=False):
            seen = maps or [pixels]
            maps.append(layer(seen[source] if isinstance(source, int) else [seen[index] for index in source]))
        return [maps[index] for index in self.sources[-1]]


class HeadLevel(nn.Module):
    """One level of a YOLO head. Only person is scored, and only cells above the floor are decoded.

    Features are the class branch's last ones, the spread of each of the box's four edges, and log2 of the stride.
    """

    def __init__(self, box_branch: Any, class_branch: Any, classes: list[int], stride: int, width: int) -> None:
        super().__init__()
        self.lacking = width - class_branch[-1].in_channels  # The optimized network's P2 level is narrower.
        self.box_features, self.to_edges = box_branch[:-1], box_branch[-1]
        self.class_features = class_branch[:-1]
        self.to_logits = nn.Conv2d(class_branch[-1].in_channels, len(classes), 1)
        self.to_logits.load_state_dict({key: value[classes] for key, value in class_branch[-1].state_dict().items()})
        self.bins = self.to_edges.out_channels // 4
        self.stride = stride

    def forward(self, level: Tensor, floor: Tensor | None) -> Outputs:
        class_map = self.class_features(level)
        scores = self.to_logits(class_map).amax(dim=1).float().sigmoid()
        tile, row, column = cells_above(scores, floor)
        cell = (tile * scores.shape[1] + row) * scores.shape[2] + column

        def at_cells(features: Tensor) -> Tensor:
            # Picked before they are transposed: transposing the whole map is slow on OpenVINO.
            return features.transpose(0, 1).flatten(1).index_select(1, cell).T

        edges = functional.linear(
            at_cells(self.box_features(level)), self.to_edges.weight.flatten(1), self.to_edges.bias
        )
        distance, spread = self._distances(edges.float())
        centre = torch.stack([column, row], dim=1) + 0.5
        xyxy = torch.cat([centre - distance[:, :2], centre + distance[:, 2:]], dim=1) * self.stride
        log_stride = torch.full_like(spread[:, :1], self.stride.bit_length() - 1)
        seen = at_cells(class_map).float()
        features = torch.cat([functional.pad(seen, (0, self.lacking)) if self.lacking else seen, spread, log_stride], 1)
        return tile, xyxy, scores.flatten().index_select(0, cell), features

    def _distances(self, edges: Tensor) -> tuple[Tensor, Tensor]:
        """Mean and deviation of the distance to each edge, in cells."""
        if self.bins == 1:  # YOLO26 predicts the distance itself.
            return edges, torch.zeros_like(edges)
        chances = edges.reshape(-1, 4, self.bins).softmax(dim=2)
        bins = torch.arange(self.bins, dtype=edges.dtype, device=edges.device)
        mean = (chances * bins).sum(dim=2)
        return mean, (chances * (bins - mean[..., None]).square()).sum(dim=2).sqrt()


class Yolo(PersonNetwork):
    traceable = gives_hints = is_dense = is_recordable = True

    def __init__(self, neck: Neck, head: Any, classes: list[int]) -> None:
        super().__init__()
        self.neck = neck
        # An end-to-end head has two sets of branches, and fusing keeps one. Either will do, as boxes are merged anyway.
        box, kind = (head.one2one_cv2, head.one2one_cv3) if head.cv2 is None else (head.cv2, head.cv3)
        width = max(branch[-1].in_channels for branch in kind)
        self.levels = nn.ModuleList(
            HeadLevel(box[index], kind[index], classes, int(stride), width) for index, stride in enumerate(head.stride)
        )
        self.coarsest = int(max(head.stride))

    def forward(self, tiles: Tensor, floor: Tensor | None) -> Outputs:
        pixels = self.pixels(tiles)
        if self.coarsest > 32:  # A P6 model.
            right, bottom = (-tiles.shape[2]) % self.coarsest, (-tiles.shape[1]) % self.coarsest
            pixels = functional.pad(pixels, (0, right, 0, bottom), value=0.447)
        found = [level(features, floor) for level, features in zip(self.levels, self.neck(pixels), strict=True)]
        tile, xyxy, score, features = (torch.cat(parts) for parts in zip(*found, strict=True))
        return tile, xyxy, score, features


class RealTimeDetr(PersonNetwork):
    """RT-DETR. Its features are the scores of every class."""

    tile_side = 640  # What it is trained on.
    is_dense = True

    def __init__(self, neck: Neck, head: Any, classes: list[int]) -> None:
        super().__init__()
        self.neck, self.head, self.classes = neck, head, classes

    def forward(self, tiles: Tensor, floor: Tensor | None) -> Outputs:
        _, (cxcywh, logits, *_) = self.head(self.neck(self.pixels(tiles)))
        score = logits[-1][..., self.classes].amax(dim=2).float().sigmoid()
        return query_outputs(tiles, cxcywh[-1], score, logits[-1], floor)
