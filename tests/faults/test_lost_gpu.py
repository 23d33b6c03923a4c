"""A graphics card that stops responding costs no file and no camera."""

import os

import pytest

from base.errors import GpuLost
from detector.detail import NATIVE
from storage import schema
from tests.faults.running import count, write_footage
from workflows.live import watcher
from workflows.live.feeds.feed import LatestFrameFeed
from workflows.live.setup import Setup
from workflows.live.together import watch_together

DYING_CARD = """
import os, sys
if "workflows.worker.process" in sys.orig_argv and "--avoid-gpu" not in sys.orig_argv:
    from base.errors import GpuLost
    from detector.finder import Finder
    def find(*_):
        raise GpuLost("The graphics card stopped responding: CUDA error: unspecified launch failure.")
    Finder.find = find
"""


@pytest.mark.slow
def test_the_worker_is_restarted_and_at_last_leaves_the_card_alone(tinyspot, store, tmp_path_factory):
    footage, site = write_footage(tmp_path_factory.mktemp("footage"), 3, 0), tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(DYING_CARD)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    result = tinyspot("detect", footage, "--detail", "640", PYTHONPATH=path)
    assert result.returncode == 0 and count(store, schema.analyses) == 3, result.stderr
    assert "".join(file.read_text() for file in (store.folder / "logs").iterdir()).count("with status 75") == 3


def test_cameras_of_one_process_go_on_after_the_loss_and_end_together(store, monkeypatch):
    starts = []

    class Watcher:
        def __init__(self, store, setup, *_):
            self.camera = setup.camera
            starts.append(setup.camera)

        def run(self, feed):
            if starts.count(self.camera) == 1:
                raise GpuLost
            if self.camera == "Yard":
                raise OSError("The disk is gone.")
            while True:
                feed.take(60)

    monkeypatch.setattr(watcher, "Watcher", Watcher)
    cameras = [(Setup(name, "Live", None, NATIVE), LatestFrameFeed(), print) for name in ("Gate", "Yard", "Door")]
    with pytest.raises(OSError, match="disk is gone"):
        watch_together(store, cameras)
    assert sorted(starts) == ["Door", "Door", "Gate", "Gate", "Yard", "Yard"]
