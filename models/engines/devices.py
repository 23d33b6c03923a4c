"""Which graphics card there is, and what the user should know when it is not fully used. It needs no torch."""

import ctypes
import os
import platform
import runpy
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from base.files import atomic_write
from base.logs import log
from models.environment import cache_folder
from models.weights import ModelError

ENGINES = ("cuda", "mps", "openvino-int8", "openvino-fp32", "pytorch")
GPUS = ("cuda", "mps")
# Set for a worker whose forerunners kept losing the card.
AVOID_GPU = "TINYSPOT_GPU_KEEPS_STOPPING"


def forced_engine() -> str:
    """What TINYSPOT_ENGINE names, if anything. Raises ModelError."""
    forced = os.environ.get("TINYSPOT_ENGINE", "").strip().lower()
    if forced and forced not in ENGINES:
        raise ModelError(f"TINYSPOT_ENGINE is {forced!r}, but must be one of {', '.join(ENGINES)}.")
    return forced


def may_have_gpu() -> bool:
    return bool(nvidia_driver()) or (sys.platform == "darwin" and platform.machine() == "arm64")


@cache
def nvidia_driver() -> int | None:
    """The newest CUDA that it supports, as 13000 for 13.0. None where there is none, or the user has hidden it."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return None
    version = ctypes.c_int()
    with suppress(OSError, AttributeError):
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        driver.cuDriverGetVersion(ctypes.byref(version))
    return version.value or None


@cache
def _torch_cuda() -> str | None:
    """The CUDA that PyTorch was built for. Its version number does not always tell."""
    spec = find_spec("torch")
    return runpy.run_path(str(Path(spec.origin).with_name("version.py")))["cuda"] if spec and spec.origin else None


def known_trouble() -> str | None:
    """What rules the card out before it is tried."""
    if nvidia_driver() and not _torch_cuda():
        return f"This PyTorch cannot use your NVIDIA card. Stop tinyspot, and run:\n{install_command()}"
    return "The graphics card keeps stopping." if AVOID_GPU in os.environ else None


def why_not_found() -> str | None:
    """For when PyTorch finds no card. None where there is no sign of one."""
    if not (driver := nvidia_driver()):
        return None
    if driver // 1000 < int(str(_torch_cuda()).partition(".")[0]):
        return f"NVIDIA's driver is too old for this PyTorch. Update it, or run:\n{install_command()}"
    return "PyTorch finds no graphics card, though NVIDIA's driver is installed."


def install_command(is_old: bool = False) -> str:
    """For the same PyTorch, built for this driver. Builds for CUDA 13 leave out cards older than Turing."""
    build = "cu126" if is_old or (nvidia_driver() or 0) < 13000 else "cu130"
    wheels = " ".join(
        f"{name}=={metadata.version(name).partition('+')[0]}+{build}" for name in ("torch", "torchvision")
    )
    return f"pip install {wheels} --index-url https://download.pytorch.org/whl/{build}"


def post_notice(text: str | None) -> None:
    """For the pages and commands of this machine, which run in other processes. None withdraws it."""
    with suppress(OSError):
        if text is None:
            _notice_file().unlink()
            return
        log.warning("%s", text)
        with atomic_write(_notice_file(), concurrent=True) as partial:
            partial.write_text(text, encoding="utf-8")


def notice() -> str | None:
    """Why the card was not fully used when last tried with this PyTorch and driver. A second line is a command."""
    if not may_have_gpu() or os.environ.get("TINYSPOT_ENGINE", "").strip().lower() not in ("", *GPUS):
        return None
    if trouble := known_trouble():
        return f"The CPU is used. {trouble}"
    with suppress(OSError, ValueError):
        return _notice_file().read_text(encoding="utf-8")
    return None


def _notice_file() -> Path:
    return cache_folder() / f"notice-{platform.node()}-{nvidia_driver()}-{_torch_cuda()}.txt"
