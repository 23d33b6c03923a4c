"""The lean form of a YOLO11: its first five layers, one block of its neck, and one level, at stride 8.

Tiny people need little more, and it costs under a third as much. It finds nobody until it is trained.
"""

import copy
import re
from typing import Any

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv, Detect
from ultralytics.nn.tasks import DetectionModel

from models.networks.optimized import C3, SILENT, assembled

STRIDE = 8
RIDGE = 0.01  # Of the features' mean variance.


@torch.no_grad()
def lean(whole: DetectionModel, pixels: Tensor) -> DetectionModel:
    """Cut from what `optimize` gave, trained or not. `pixels` is (B, 3, H, W) from 0 to 1, like those it will see."""
    model: Any = copy.deepcopy(whole).float().cpu().eval().fuse(verbose=False)
    old = model.model[-1]
    level = old.stride.tolist().index(STRIDE)
    trunk, block = list(model.model[: C3 + 1]), model.model[old.f[level]]
    block.cv1.conv = _refitted(model, trunk[-1], block.cv1.conv, pixels)

    width = block.cv2.conv.out_channels
    head = Detect(nc=1, reg_max=old.reg_max, ch=[width])
    head.cv2 = nn.ModuleList([nn.Sequential(Conv(width, width, 1), nn.Conv2d(width, 4 * old.reg_max, 1))])
    head.cv3, head.stride = nn.ModuleList([old.cv3[level]]), old.stride[[level]]
    nn.init.zeros_(head.cv2[0][-1].weight)
    nn.init.zeros_(head.cv2[0][-1].bias)
    head.cv3[0][-1].bias.fill_(SILENT)

    layers = [*trunk, block, head]
    for module in (module for layer in layers for module in layer.modules() if isinstance(module, Conv)):
        if isinstance(module.act, nn.SiLU):
            module.act = nn.ReLU()  # In INT8, SiLU takes as long as these thin convolutions.
    name = f"{model.yaml['network'].removesuffix('-optimized')}-lean"
    return assembled(layers, {block: [trunk[-1]], head: [block]}, name)


def has_lean_form(model: Any) -> bool:
    return isinstance(model, DetectionModel) and bool(re.fullmatch(r"yolo11.?(-optimized)?", model.yaml["network"]))


def is_lean(model: Any) -> bool:
    return isinstance(model, DetectionModel) and model.yaml["network"].endswith("-lean")


def _refitted(model: Any, source: nn.Module, conv: nn.Conv2d, pixels: Tensor) -> nn.Conv2d:
    """The 1x1 convolution of `source`'s map alone that comes closest to what `conv` gives, by least squares."""
    maps: list[Tensor] = []
    hooks = [one.register_forward_hook(lambda _, __, output: maps.append(output.clone())) for one in (source, conv)]
    model(pixels)
    for hook in hooks:
        hook.remove()
    given, wanted = (one.transpose(0, 1).flatten(1).double() for one in maps)
    both = torch.cat([given, wanted]).cov()
    spread, shared = both[: len(given), : len(given)], both[: len(given), len(given) :]
    weight = torch.linalg.solve(spread + (RIDGE * spread.diag().mean() + 1e-9) * torch.eye(len(given)), shared).T
    fitted = nn.Conv2d(len(given), len(wanted), 1)
    fitted.load_state_dict({"weight": weight[..., None, None], "bias": wanted.mean(1) - weight @ given.mean(1)})
    return fitted
