"""The time from files to their stored boxes, in a worker that has warmed up."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import av

from benchmarks.support.bare import FRAME_RATE
from detector.crops import Pixels
from detector.detail import Detail
from models.weights import Weights
from storage.store import Store
from workflows import model_choice
from workflows.detection import jobs
from workflows.footage.inputs import gather
from workflows.worker.supervisor import supervised_worker


def stored_seconds(weights: Weights, files: Sequence[Path], detail: Detail) -> float:
    request = jobs.Request("Benchmark", model_choice.at_hand(str(weights.path)), detail, jobs.Sampling(None))
    if not request.models.pose:
        print("Posture is left out: its weights are not here.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # A byte after its end makes each another file, which is then not known already.
        twins = [Path(scratch, file.name) for file in files[:12]]
        for twin, file in zip(twins, files, strict=False):
            twin.write_bytes(file.read_bytes() + b"\0")
        with supervised_worker(store := Store(Path(scratch, "data"))) as broken:
            for paths in (twins, list(files)):
                began, job_id = time.perf_counter(), jobs.start(store, request, gather(paths, store.folder))
                while (state := jobs.progress(store, job_id)).waiting and not broken.wait(0.05):
                    pass
                if state.new != len(paths):
                    raise SystemExit(f"{jobs.summary(state)}. {state.error or state.problems}")
            return time.perf_counter() - began


def video_seconds(weights: Weights, frames: Sequence[Pixels], detail: Detail) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        with av.open(str(path := Path(scratch, "pan.mp4")), "w") as file:
            stream = file.add_stream("h264", FRAME_RATE, {"preset": "veryfast"})
            stream.height, stream.width = frames[0].shape[:2]
            for rgb in frames:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
            file.mux(stream.encode())
        return stored_seconds(weights, [path], detail)
