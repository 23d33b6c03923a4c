"""Which card to try. Torch is imported only where there may be one."""

from models.engines import devices
from models.weights import ModelError


def wanted_gpu() -> str | None:
    """The device to try, or None for the CPU. Raises ModelError where TINYSPOT_ENGINE names one that cannot be had."""
    forced = devices.forced_engine()
    if forced not in devices.GPUS and (forced or not devices.may_have_gpu()):
        return None
    if not (trouble := devices.known_trouble()):
        import torch

        for device in [forced] if forced else devices.GPUS:
            if getattr(torch, device).is_available():
                return device
        trouble = devices.why_not_found()
    if forced:
        raise ModelError(trouble or f"The {forced} engine was asked for, but PyTorch finds no such device.")
    if trouble:
        devices.post_notice(f"The CPU is used. {trouble}")
    return None
