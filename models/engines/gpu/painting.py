"""From planned sheets to a batch of tiles, on the card. Each picture is sent there once."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from models.engines.engine import Sheet
from models.engines.painting import scaling_steps

# By the picture's id, which no other can take while it is held here.
Uploads = dict[int, tuple[NDArray[np.uint8], Tensor]]


def pinned(shape: Sequence[int], device: torch.device | str) -> Tensor:
    """Room for pixels, from which a CUDA card fetches them while this thread goes on."""
    return torch.empty(tuple(shape), dtype=torch.uint8, pin_memory=torch.device(device).type == "cuda")


def upload(pixels: Tensor, device: torch.device | str) -> Tensor:
    # Apple's GPU may read a tensor that is already freed, unless the copy is waited for.
    return pixels.to(device, non_blocking=torch.device(device).type == "cuda")


def paint_into(tiles: Tensor, sheets: Sequence[tuple[Sheet, Uploads]]) -> None:
    """`tiles` is (B, H, W, 3). Patches of one shape are scaled together, as each call costs the CPU time."""
    alike: defaultdict[tuple[int, int, int, int, bool], list[tuple[Tensor, Tensor]]] = defaultdict(list)
    for tile, (sheet, uploads) in zip(tiles, sheets, strict=False):
        for rgb, (left, top, right, bottom), (width, height), (x, y), mirrored in sheet.patches:
            if id(rgb) not in uploads:
                staged = pinned(rgb.shape, tiles.device)
                staged.numpy()[:] = rgb
                uploads[id(rgb)] = rgb, upload(staged, tiles.device)
            pair = uploads[id(rgb)][1][top:bottom, left:right], tile[y : y + height, x : x + width]
            alike[right - left, bottom - top, width, height, mirrored].append(pair)
    for (from_w, from_h, width, height, mirrored), pairs in alike.items():
        parts, places = zip(*pairs, strict=True)
        if mirrored or (from_w, from_h) != (width, height):
            pixels = _scaled(torch.stack(parts), (width, height))
            parts = (pixels.flip(2) if mirrored else pixels).unbind()
        torch._foreach_copy_(places, parts)


def _scaled(parts: Tensor, size_wh: tuple[int, int]) -> Tensor:
    halvings, is_cubic = scaling_steps((parts.shape[2], parts.shape[1]), size_wh)
    pixels = parts.permute(0, 3, 1, 2).float()
    if halvings:
        pixels = functional.avg_pool2d(pixels, 2**halvings)
    pixels = functional.interpolate(pixels, size_wh[::-1], mode="bicubic" if is_cubic else "bilinear")
    return pixels.round_().clamp_(0, 255).byte().permute(0, 2, 3, 1)
