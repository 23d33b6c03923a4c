"""Whole rounds, with real weights and a real worker."""

from itertools import islice

import psutil
import pytest

from benchmarks.support.analysed import photos_of
from benchmarks.support.replay import Replay
from storage.queries import jobs
from storage.queries import tasks as stored_tasks
from tests.support.fixtures import count_verdicts, eventually, states
from workflows import model_choice
from workflows.learn import rounds, status
from workflows.worker.supervisor import supervised_worker

pytestmark = pytest.mark.slow


@pytest.fixture
def replay(store, tinyspot, shared, weights_folder, monkeypatch):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    dataset = shared / "data/visdrone/test"
    assert tinyspot("detect", dataset / "images").returncode == 0
    return Replay(store, photos_of(store, dataset))


def test_a_round_that_is_killed_goes_on_and_leaves_every_verdict(store, replay, tinyspot, shared):
    list(islice(replay.verdicts(), 121))
    assert tinyspot("detect", shared / "data/video/pan.mp4", "--end", 1).returncode == 0
    before = count_verdicts(store)

    def training_process():
        with store.db.read() as db:
            return next((task.begun_by for task in stored_tasks.of_kind(db, stored_tasks.LEARNING) if task.share), None)

    with supervised_worker(store):
        psutil.Process(int(eventually(training_process, 300).split()[-1])).kill()
        eventually(lambda: not status.of(store, replay.collection)["busy"], 900)
    assert status.of(store, replay.collection)["line"].startswith("Learned from your 120 verdicts: ")
    assert model_choice.choices(store)[replay.collection].before == "yolo11n"
    assert count_verdicts(store) == before
    with store.db.read() as db:
        (job,) = rounds.latest_search(db, replay.collection).asked["jobs"][-1:]
        assert "pan.mp4" in [file.name for file in jobs.files(db, job, "done")]
    assert set(states(store, *replay.next_page([]))) == {"waiting"}


def test_verdicts_that_teach_nothing_leave_the_model_as_it_is(store, replay):
    for _ in range(8):
        steps = replay.judged(replay.next_page([]))
        replay.submit([step.model_copy(update={"kind": ("confirm", "reject")[step.box % 2]}) for step in steps])
    with supervised_worker(store):
        replay.wait_for_learning()
    with store.db.read() as db:
        assert [(each.model, each.error) for each in rounds.of_collection(db, replay.collection)] == [(None, None)]
    assert status.of(store, replay.collection)["line"].endswith("improve the model, so yolo11n stays in use.")
