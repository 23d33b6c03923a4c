"""torchvision's RetinaNet, cut down to people."""

import torch
from torch import Tensor
from torchvision.models.detection import retinanet_resnet50_fpn

from models.catalogue import RETINANET
from models.networks.anchored import COCO_CLASSES, PERSON, Anchored, cell_centres, moved
from models.networks.person_network import Outputs, cells_above
from models.networks.trainable import State

LEAST_SCORE = 0.05  # torchvision's. Focal loss leaves much of the background just below it.


class RetinaNet(Anchored):
    """Each cell gives its best anchor's box. Its features are the class branch's last ones."""

    kind = RETINANET
    published = "torchvision's retinanet_resnet50_fpn for COCO"
    is_dense = True

    def __init__(self) -> None:
        detector = retinanet_resnet50_fpn(weights=None, weights_backbone=None, num_classes=1)
        super().__init__(detector, detector.anchor_generator)

    def take_coco(self, state: State) -> None:
        person = {name: tensor[PERSON::COCO_CLASSES] for name, tensor in state.items() if ".cls_logits." in name}
        super().take_coco(state | person)

    def forward(self, tiles: Tensor, floor: Tensor | None) -> Outputs:
        levels = zip(self.pyramid(tiles), self.detector.anchors.float(), strict=True)
        found = [self._level(tiles, level, sizes, floor) for level, sizes in levels]
        tile, xyxy, score, features = (torch.cat(parts) for parts in zip(*found, strict=True))
        return tile, xyxy, score, features

    def _level(self, tiles: Tensor, level: Tensor, sizes: Tensor, floor: Tensor | None) -> Outputs:
        classes, boxes = self.detector.head.classification_head, self.detector.head.regression_head
        features = classes.conv(level)
        scores, best = classes.cls_logits(features).float().sigmoid().max(dim=1)
        scores = scores.masked_fill(scores < LEAST_SCORE, -1)
        tile, row, column = cells_above(scores, floor)
        anchor = best[tile, row, column]
        deltas = torch.zeros(0, 4, device=tiles.device)
        if len(tile):  # The box branch is a third of the work.
            deltas = boxes.bbox_reg(boxes.conv(level)).unflatten(1, (-1, 4))[tile, anchor, :, row, column].float()
        xyxy = moved(cell_centres(tiles, level, row, column), sizes[anchor], deltas)
        return tile, xyxy, scores[tile, row, column], features[tile, :, row, column].float()
