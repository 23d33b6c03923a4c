"""The losses of RetinaNet and Faster R-CNN, with torchvision's matchers and coders, and with ignore regions."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_area, box_iou, remove_small_boxes, sigmoid_focal_loss

from models.networks.faster_rcnn import FasterRcnn, best_regions
from models.networks.retinanet import RetinaNet
from training.trainer.feeding import tiles_of
from training.trainer.recipe import Recipe
from training.trainer.sampling.samples import Sample
from training.trainer.speed import low_precision

BACKGROUND, UNTAUGHT = -1, -2  # As torchvision's matchers mark them.
# torchvision teaches 512 regions of a picture of a megapixel. A crop has fewer, and a crowd more.
PIXELS_A_REGION, LEAST_REGIONS = 2048, 32
BACKGROUND_A_PERSON = 3


def retinanet_loss(model: RetinaNet, samples: Sequence[Sample], recipe: Recipe) -> Tensor:
    detector = model.detector
    tiles = tiles_of(samples, detector.anchors.device)
    with low_precision(tiles.device.type):
        maps = model.pyramid(tiles)
        logits = detector.head.classification_head([level.contiguous() for level in maps]).float()[..., 0]
        deltas = detector.head.regression_head([level.contiguous() for level in maps]).float()
    anchors = [torch.cat(model.anchor_boxes(tiles, maps))] * len(samples)
    match, wanted = _targets(anchors, samples, detector.proposal_matcher, detector.box_coder)
    taught, is_person = match != UNTAUGHT, match >= 0
    focal = sigmoid_focal_loss(logits.flatten()[taught], is_person[taught].float(), reduction="sum")
    box = functional.l1_loss(deltas.flatten(0, 1)[is_person], wanted, reduction="sum")
    return (focal + box) / is_person.sum().clamp(min=1)


def faster_rcnn_loss(model: FasterRcnn, samples: Sequence[Sample], recipe: Recipe) -> Tensor:
    rpn, heads = model.detector.rpn, model.detector.roi_heads
    tiles = tiles_of(samples, model.detector.anchors.device)
    with low_precision(tiles.device.type):
        maps = model.pyramid(tiles)
        anchors, logits, deltas = model.first_stage(tiles, maps)
    match, wanted = _targets([anchors] * len(samples), samples, rpn.proposal_matcher, rpn.box_coder)
    # Every anchor is taught: a sample of them would leave training to chance, and a resumed one to another.
    first = _stage_loss(logits.flatten(), deltas.flatten(0, 1), match, wanted)

    regions = []
    for sample, own_logits, own_deltas in zip(samples, logits, deltas, strict=True):
        count = max(LEAST_REGIONS, sample.rgb[..., 0].size // PIXELS_A_REGION, 4 * len(sample.people))
        best = best_regions(tiles, anchors, own_logits, own_deltas, 4 * count)[:count]
        regions.append(torch.cat([best, _people(sample, tiles.device)]))
    with low_precision(tiles.device.type):
        logits, deltas, _ = model.second_stage(tiles, maps, regions)
    return first + _stage_loss(logits, deltas, *_targets(regions, samples, heads.proposal_matcher, heads.box_coder))


def _stage_loss(logits: Tensor, deltas: Tensor, match: Tensor, wanted: Tensor) -> Tensor:
    """The background counts for at most a few times as much as the people do."""
    is_person, is_background = match >= 0, match == BACKGROUND
    people = is_person.sum().clamp(min=1)
    worst = logits[is_background].topk(int(min(BACKGROUND_A_PERSON * people, is_background.sum()))).values
    class_loss = functional.softplus(-logits[is_person]).sum() + functional.softplus(worst).sum()
    return (class_loss + functional.smooth_l1_loss(deltas[is_person], wanted, beta=1 / 9, reduction="sum")) / people


def _people(sample: Sample, device: torch.device) -> Tensor:
    people = torch.from_numpy(sample.people).to(device, torch.float32)
    return people[remove_small_boxes(people, 0.1)]


def _targets(
    boxes: Sequence[Tensor], samples: Sequence[Sample], matcher: Callable[[Tensor], Tensor], coder: Any
) -> tuple[Tensor, Tensor]:
    """For the boxes of all the samples, their person or a mark; and the deltas of those that have a person."""
    matches, wanted = [], []
    for own, sample in zip(boxes, samples, strict=True):
        people = _people(sample, own.device)
        match = torch.full((len(own),), BACKGROUND, device=own.device)
        if len(people) and len(own):
            match = matcher(box_iou(people, own))
        match[(match == BACKGROUND) & _is_ignored(own, torch.from_numpy(sample.ignore).to(own))] = UNTAUGHT
        matches.append(match)
        wanted.append(coder.encode_single(people[match[match >= 0]], own[match >= 0]))
    return torch.cat(matches), torch.cat(wanted)


def _is_ignored(boxes: Tensor, regions: Tensor) -> Tensor:
    """Whether a third of the box lies in a region, which is often a person whom the crop has cut."""
    corners = torch.minimum(boxes[:, None, 2:], regions[:, 2:]) - torch.maximum(boxes[:, None, :2], regions[:, :2])
    return (corners.clamp(min=0).prod(dim=2) >= box_area(boxes)[:, None] / 3).any(dim=1)
