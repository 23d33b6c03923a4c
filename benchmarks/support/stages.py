"""Where a photo's processor time goes. The worker's own code runs here on one thread, with a clock on each stage."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

from detector.detail import DEFAULT_DETAIL
from detector.finder import Finder
from models.catalogue import DEFAULT_MODEL
from models.opencv import cv2
from storage.queries import jobs as stored_jobs
from storage.store import Store
from workflows import model_choice
from workflows.detection import jobs, photo
from workflows.detection.analyser import Analyser
from workflows.detection.networks import Networks
from workflows.footage import pictures
from workflows.footage.inputs import gather

STAGES: dict[str, tuple[object, str]] = {
    "decoding": (photo, "read_photo"),
    "tiling and merging": (Finder, "find"),
    "posture": (Networks, "read_likely"),
    "crops": (pictures, "previews"),
}
# A CPU engine works on threads of its own, so what those spend during a stage is its network's.
NETWORKS = {"tiling and merging": "detection network", "posture": "pose network"}


def stage_times(paths: list[Path]) -> dict[str, Any]:
    """Milliseconds of one core for each photo."""
    seconds: defaultdict[str, float] = defaultdict(float)

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any) -> Any:
            own, everyone = time.thread_time(), time.process_time()
            result = function(*args)
            own, everyone = time.thread_time() - own, time.process_time() - everyone
            seconds[name] += own
            seconds[NETWORKS.get(name, name)] += everyone - own
            return result

        return run

    cv2.setNumThreads(0)
    networks, request = Networks(), jobs.Request("Stages", model_choice.prepare(DEFAULT_MODEL), DEFAULT_DETAIL)
    with ExitStack() as stack:
        for name, (owner, attribute) in STAGES.items():
            stack.enter_context(patch.object(owner, attribute, timed(name, getattr(owner, attribute))))
        for _ in ("warming up", "timed"):
            store = Store(Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))))
            jobs.start(store, request, gather(paths, store.folder))
            with store.db.read() as db:
                files = stored_jobs.waiting(db)
            seconds.clear()
            began = time.process_time()
            for file in files:
                Analyser(store, networks).process(file.id)
            total = time.process_time() - began
    seconds["copying and storing"] = total - sum(seconds.values())
    core_ms = {name: round(value / len(paths) * 1e3) for name, value in seconds.items()}
    return {"core_ms": core_ms, "in_networks": round(sum(seconds[name] for name in NETWORKS.values()) / total, 2)}
