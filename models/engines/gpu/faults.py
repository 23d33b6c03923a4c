"""A card's memory, and what its errors mean."""

import psutil
import torch

from base.errors import GpuLost


def free_memory(device: str) -> int:
    if device == "cuda":
        return int(torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated())
    return int(psutil.virtual_memory().available)


def release_memory(device: str) -> None:
    if device != "cpu":
        torch.get_device_module(device).empty_cache()


def is_out_of_memory(error: BaseException) -> bool:
    """PyTorch's class is only for its own allocator on CUDA."""
    signs = "out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED", "DefaultCPUAllocator"
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def responds(device: str) -> bool:
    """After some errors, every CUDA call of the process fails."""
    try:
        torch.ones(1, device=device).item()
    except RuntimeError as error:
        return is_out_of_memory(error)
    return True


def raise_if_lost(error: BaseException, device: str) -> None:
    if isinstance(error, RuntimeError) and not responds(device):
        raise GpuLost(f"The graphics card stopped responding: {first_line(error)}.") from error


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__
