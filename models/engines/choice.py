"""Which engine a machine gets."""

import ctypes
import os
import platform
import sys

from models.engines.engine import Engine, Notify
from models.weights import ModelError, Weights

ENGINES = ("cuda", "mps", "openvino-int8", "openvino-fp32", "pytorch")


def open_engine(weights: Weights, notify: Notify) -> Engine:
    """The fastest engine here, or the one that TINYSPOT_ENGINE names. Raises ModelError."""
    forced = os.environ.get("TINYSPOT_ENGINE", "").strip().lower()
    if forced and forced not in ENGINES:
        raise ModelError(f"TINYSPOT_ENGINE is {forced!r}, but must be one of {', '.join(ENGINES)}.")
    choice = forced or accelerator() or "openvino"
    # Imported late: a cached OpenVINO engine starts without torch.
    if choice.startswith("openvino"):
        from models.engines.openvino_cache import open_openvino
        from models.engines.openvino_engine import NotConvertible

        try:
            return open_openvino(weights, notify, precision=choice.partition("-")[2])
        except NotConvertible as error:
            if forced:
                raise
            notify(f"{error} Using PyTorch.")
    from models.engines.torch_engine import TorchEngine
    from models.networks.loading import load_network

    return TorchEngine(load_network(weights), choice if choice in ("cuda", "mps") else "cpu")


def accelerator() -> str | None:
    on_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    if not (on_apple_silicon or _has_nvidia_driver()):
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
