"""Where the cache is, and the settings that libraries read once, when they are imported."""

import logging
import os
from contextlib import suppress
from pathlib import Path

import psutil

# Not defaults: nothing in the user's shell may turn on unsafe loading, installs or analytics.
GUARDS = {
    "ULTRALYTICS_SAFE_LOAD": "1",
    "YOLO_OFFLINE": "1",
    "YOLO_AUTOINSTALL": "false",
    "YOLO_VERBOSE": "false",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def cache_folder() -> Path:
    """Downloads and built engines. Everything in it is safe to delete. It may not exist yet."""
    if own := os.environ.get("TINYSPOT_CACHE"):
        return Path(own).expanduser().absolute()
    import platformdirs  # Here, since benchmarks/cuda.py must run without it.

    return Path(platformdirs.user_cache_dir("tinyspot"))


def prepare() -> None:
    """Keep Ultralytics, OpenVINO, NNCF and transformers offline, safe and on every core."""
    os.environ.update(GUARDS)
    config = cache_folder() / "config"
    with suppress(OSError):  # Whatever needs the cache reports this, with the cause.
        config.mkdir(parents=True, exist_ok=True)
    os.environ["YOLO_CONFIG_DIR"] = str(config)
    os.environ.setdefault("OMP_NUM_THREADS", str(core_count()))  # Ultralytics would set 1.
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # Importing NNCF warns that CUDA is absent.


def core_count() -> int:
    """The cores that this process may use, not counting more than the machine physically has."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Small virtual machines present two usable cores as one core's two threads.
    return min(allowed, max(psutil.cpu_count(logical=False) or allowed, 2))
