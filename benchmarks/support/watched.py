"""Run `tinyspot detect` as a user would, and watch its time and memory."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    """`seconds` includes the start. `peak_mb` is of the command and its worker together."""

    seconds: float
    peak_mb: int
    worker_mb: int


def watch_detect(data: Path, *arguments: str | Path, **environment: str) -> Cost:
    command, began, peak, worker = [sys.executable, "-m", "tinyspot", "detect", *arguments], time.monotonic(), 0, 0
    process = psutil.Popen(command, env=os.environ | environment | {"TINYSPOT_DATA": str(data)}, stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            children = [child.memory_info().rss for child in process.children()]
            peak, worker = max(peak, process.memory_info().rss + sum(children)), max([worker, *children])
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"The command ended with status {process.returncode}.")
    return Cost(time.monotonic() - began, round(peak / 1e6), round(worker / 1e6))
