"""Sample pictures, and how well two engines agree on them."""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torchvision.ops import box_iou, nms
from ultralytics.utils import ASSETS

from models.engines.engine import Engine, TileBoxes

CROP_SIDE = 320
CHECK_FLOOR = 0.01


def sample_crops(count: int) -> list[NDArray[np.uint8]]:
    """Crops of Ultralytics' sample pictures, mirrored to fill, with people from 20 px to larger than the crop."""
    pictures = [Image.open(path).convert("RGB") for path in sorted(ASSETS.glob("*.jpg"))]
    random = np.random.default_rng(0)
    crops = []
    for index in range(count):
        picture = pictures[index % len(pictures)]
        scale = np.exp(random.uniform(np.log(0.04), 0))
        small = picture.resize((round(picture.width * scale), round(picture.height * scale)))
        filled = np.pad(np.asarray(small), ((0, CROP_SIDE), (0, CROP_SIDE), (0, 0)), mode="symmetric")
        top, left = random.integers(small.height), random.integers(small.width)
        crops.append(filled[top : top + CROP_SIDE, left : left + CROP_SIDE].copy())
    return crops


def agreement(first: Engine, second: Engine, tiles: list[NDArray[np.uint8]]) -> float:
    return share_agreed(first.run(tiles, CHECK_FLOOR), second.run(tiles, CHECK_FLOOR))


def share_agreed(first: Iterable[TileBoxes], second: Iterable[TileBoxes]) -> float:
    """From 0 to 1: the share of each engine's score that the other gives to the same boxes."""
    shared = total = 0.0
    for one, other in zip(first, second, strict=True):
        shared += _score_matched(one, other) + _score_matched(other, one)
        total += _score_matched(one, one) + _score_matched(other, other)
    return shared / total if total else 0.0  # With nothing seen, nothing shows an engine to be sound.


def _score_matched(boxes: TileBoxes, others: TileBoxes) -> float:
    if not len(boxes.score) or not len(others.score):
        return 0.0
    xyxy, score = torch.from_numpy(boxes.xyxy), torch.from_numpy(boxes.score)
    best = nms(xyxy, score, 0.5)
    same = box_iou(xyxy[best], torch.from_numpy(others.xyxy)) > 0.6
    return float(torch.minimum(score[best], (same * torch.from_numpy(others.score)).amax(dim=1)).sum())
