"""Whether a file is a model that can be run. It is tried in a process of its own, so the caller needs no torch."""

import subprocess
from pathlib import Path

from models.weights import ModelError
from storage.store import Store
from workflows.tasks import child

PATIENCE_S = 300
REFUSED = 3


def check(store: Store, file: Path, name: str) -> None:
    """Raises ModelError with the cause, in which the file is called `name`."""
    with child.start(store, "probe", "workflows.train.probe_process", file, piped=True) as tried:
        try:
            refusal, _ = tried.communicate(timeout=PATIENCE_S)
        except subprocess.TimeoutExpired as error:
            raise ModelError(f"{name} did not load in {PATIENCE_S // 60} minutes.") from error
        finally:
            tried.kill()
    if tried.returncode == REFUSED:
        raise ModelError(refusal.decode(errors="replace").strip().replace(file.name, name))
    if tried.returncode:
        raise ModelError(f"{name} is not a model that tinyspot can run: it failed on a blank picture.")
