"""Train the 2x upscaler on the set's own pictures: halve a crop, enlarge it again, and learn what was lost."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.opencv import cv2
from training.trainer.sampling.samples import Sample

STEPS = 400
RATE = 0.004
SIDE = 64
BATCH = 16


def train_upscaler(upscaler: nn.Module, batch: Callable[[int], Sequence[Sample]], spent: Callable[[], float]) -> None:
    """`batch` gives crops at the picture's own scale. `spent` gives the share of the time allowed that is gone."""
    optimizer = torch.optim.Adam(upscaler.parameters())
    for step in range(STEPS):
        if (progress := max(step / STEPS, spent())) >= 1:
            break
        optimizer.param_groups[0]["lr"] = RATE * min(10 * progress + 0.01, 1 - progress)
        bicubic, sharp = _halved_and_whole(batch(step))
        functional.mse_loss(upscaler(bicubic), sharp).backward()
        optimizer.step()
        optimizer.zero_grad()


@torch.no_grad()
def compare_with_bicubic(upscaler: nn.Module, samples: Sequence[Sample]) -> dict[str, float]:
    """Peak signal to noise ratios, in dB."""
    bicubic, sharp = _halved_and_whole(samples)
    results = {"bicubic": bicubic, "learned": upscaler(bicubic).clamp(0, 1)}
    return {name: -10 * math.log10(functional.mse_loss(one, sharp).item() + 1e-10) for name, one in results.items()}


def _halved_and_whole(samples: Sequence[Sample]) -> tuple[Tensor, Tensor]:
    whole = [sample.rgb for sample in samples]
    halved = (cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for rgb in whole)
    bicubic = [cv2.resize(rgb, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC) for rgb in halved]
    first, second = (torch.from_numpy(np.stack(part)).permute(0, 3, 1, 2) / 255 for part in (bicubic, whole))
    return first, second
