"""What makes training fast on a CPU. None of it changes what is computed, beyond the precision."""

import ctypes
import platform
from functools import partial
from typing import Any

import torch
from torch import Tensor
from ultralytics.nn.modules import CBAM, ChannelAttention

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def low_precision(device: str) -> torch.autocast:
    """bfloat16 where the hardware has it. Where it is emulated it is far slower than FP32."""
    if device == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast("cpu", torch.bfloat16, device == "cpu" and torch.cpu._is_avx512_bf16_supported())


def keep_freed_memory() -> None:
    """glibc gives a large tensor's pages back to the system, and faulting them in again is a quarter of a step."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, 1 << 30)


def keep_channels_last(model: Any) -> None:
    """The stock gates send back gradients in the other layout, which slows every layer before them severalfold."""
    for layer in model.model:
        if isinstance(layer, CBAM | ChannelAttention):
            layer.forward = partial(_gated, layer)


def _gated(gate: Any, features: Tensor) -> Tensor:
    cells = features.permute(0, 2, 3, 1)
    channel = getattr(gate, "channel_attention", gate)
    pooled = cells.sum(dim=(1, 2)) / (cells.shape[1] * cells.shape[2])
    cells = cells * channel.fc(pooled[..., None, None]).sigmoid().flatten(1)[:, None, None]
    if isinstance(gate, CBAM):
        summary = torch.stack([cells.sum(dim=3) / cells.shape[3], cells.max(dim=3).values], dim=1)
        cells = cells * gate.spatial_attention.cv1(summary).sigmoid()[:, 0, ..., None]
    return cells.permute(0, 3, 1, 2)
