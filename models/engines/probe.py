"""Whether a file is a model that can be run. It is tried in a process of its own, so the caller needs no torch."""

import subprocess
import sys
from pathlib import Path

from models.weights import ModelError

PATIENCE_S = 300
REFUSED = 3


def check(file: Path, name: str) -> None:
    """Raises ModelError with the cause, in which the file is called `name`."""
    command = [sys.executable, "-P", "-X", "utf8", "-m", "models.engines.probe_process", str(file)]
    try:
        tried = subprocess.run(command, stdout=subprocess.PIPE, timeout=PATIENCE_S, check=False)
    except subprocess.TimeoutExpired as error:
        raise ModelError(f"{name} did not load in {PATIENCE_S // 60} minutes.") from error
    if tried.returncode == REFUSED:
        raise ModelError(tried.stdout.decode(errors="replace").strip().replace(file.name, name))
    if tried.returncode:
        raise ModelError(f"{name} is not a model that tinyspot can run: it failed on a blank picture.")
