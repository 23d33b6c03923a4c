"""torchvision's Faster R-CNN as a person network."""

import torch
from torch import Tensor, nn
from torchvision.models.detection import fasterrcnn_resnet50_fpn
from torchvision.models.detection.rpn import concat_box_prediction_layers
from torchvision.ops import clip_boxes_to_image, nms, remove_small_boxes

from models.catalogue import FASTER_RCNN
from models.networks.anchored import COCO_CLASSES, PERSON, Anchored, moved
from models.networks.person_network import Outputs

# torchvision keeps 1,000 regions and 100 boxes. Here every likely region is kept, up to one for each 8 x 8 px.
LIKELY = -3.0  # A logit: about 0.05.
PIXELS_A_REGION = 64
SAME_REGION_IOU = 0.7
REGIONS_AT_ONCE = 1024
POOLED = 4


class FasterRcnn(Anchored):
    """Its features are the second stage's last ones, averaged in fours."""

    kind = FASTER_RCNN
    published = "torchvision's fasterrcnn_resnet50_fpn for COCO"

    def __init__(self) -> None:
        # The other classes cost little, and the person's score is a softmax over all of them.
        detector = fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None, num_classes=COCO_CLASSES)
        super().__init__(detector, detector.rpn.anchor_generator)
        nn.init.constant_(detector.rpn.head.cls_logits.bias, LIKELY - 1)
        nn.init.normal_(detector.roi_heads.box_predictor.bbox_pred.weight, std=0.001)

    def forward(self, tiles: Tensor, floor: Tensor) -> Outputs:
        maps = self.pyramid(tiles)
        anchors, logits, deltas = self.first_stage(tiles, maps)
        if not logits.isfinite().all():  # No region would be likely, so the engine must be shown this.
            spoilt = logits.new_full((1, 4), torch.nan)
            return torch.zeros_like(spoilt[:, 0]).long(), spoilt, spoilt[:, 0], spoilt
        most = tiles.shape[1] * tiles.shape[2] // PIXELS_A_REGION
        found = []
        for index in range(len(tiles)):
            count = min(int((logits[index] > LIKELY).sum()), most)
            for regions in best_regions(tiles, anchors, logits[index], deltas[index], count).split(REGIONS_AT_ONCE):
                person, shifts, features = self.second_stage(tiles, [one[index, None] for one in maps], [regions])
                xyxy = _shifted(regions, shifts / shifts.new_tensor(self.detector.roi_heads.box_coder.weights))
                kept = ~((score := person.sigmoid()) < floor)
                pooled = features[kept].float().unflatten(1, (-1, POOLED)).mean(dim=2)
                found.append((kept.new_full((len(pooled),), index, dtype=torch.long), xyxy[kept], score[kept], pooled))
        tile, xyxy, score, features = (torch.cat(parts) for parts in zip(*found, strict=True))
        return tile, xyxy, score, features

    def first_stage(self, tiles: Tensor, maps: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The anchors as (A, 4), their logits as (B, A) and their deltas as (B, A, 4)."""
        logits, deltas = concat_box_prediction_layers(*self.detector.rpn.head(maps))
        anchors = torch.cat(self.anchor_boxes(tiles, maps))
        return anchors, logits.float().view(len(tiles), -1), deltas.float().view(len(tiles), -1, 4)

    def second_stage(self, tiles: Tensor, maps: list[Tensor], regions: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """For the regions of all the tiles: the logit of a person, the deltas, and features."""
        heads = self.detector.roi_heads
        # In FP32, as 16 bits are too coarse for positions.
        named = {str(index): level.float().contiguous() for index, level in enumerate(maps)}
        pooled = heads.box_roi_pool(named, regions, [tiles.shape[1:3]] * len(regions))
        features = heads.box_head(pooled.to(maps[0].dtype))
        logits, deltas = (output.float() for output in heads.box_predictor(features))
        others = torch.cat([logits[:, :PERSON], logits[:, PERSON + 1 :]], dim=1).logsumexp(dim=1)
        return logits[:, PERSON] - others, deltas[:, 4 * PERSON : 4 * PERSON + 4], features


@torch.no_grad()
def best_regions(tiles: Tensor, anchors: Tensor, logits: Tensor, deltas: Tensor, count: int) -> Tensor:
    """The boxes of one tile's `count` likeliest anchors, less those that repeat another."""
    logits, best = logits.topk(min(count, len(logits)))
    regions = clip_boxes_to_image(_shifted(anchors[best], deltas[best]), tiles.shape[1:3])
    sound = remove_small_boxes(regions, 1)
    return regions[sound][nms(regions[sound], logits[sound], SAME_REGION_IOU)]


def _shifted(xyxy: Tensor, deltas: Tensor) -> Tensor:
    return moved((xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2], deltas)
