"""SIGKILL at seeded moments of a training."""

import random
import shutil

import pytest
import torch

from benchmarks.support.live_app import LiveApp
from models.networks.checkpoint import load_checkpoint
from models.weights import fetch
from storage.store import Store
from tests.faults.running import PATIENCE_S, VICTIMS, kill, moment
from tests.support.fixtures import eventually
from tests.support.learning import brief_recipe, photo
from workflows import model_choice, tasks
from workflows.train import registry, request, task, trainings

STEPS = 6
# tests/workflows/train/test_in_the_worker.py has the main run's kill in a training.
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def ordered(tmp_path_factory, weights_folder):
    """A closed data folder, a training for it, and a copy in which that training has run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
        patch.setenv("TINYSPOT_ENGINE", "pytorch")  # No engine is built to compare the new model.
        store = Store(tmp_path_factory.mktemp("ordered"))
        (collection,) = {photo(store, number).collection for number in range(3)}
        asked = request.make(store, request.TrainingData([collection]), brief_recipe(store, STEPS))
        store.db.engine.dispose()
        undisturbed = Store(shutil.copytree(store.folder, tmp_path_factory.mktemp("undisturbed") / "data"))
        tasks.perform(undisturbed, trainings.start(undisturbed, asked))
        yield store.folder, asked, undisturbed


def tensors(store):
    (model,) = registry.listed(store)
    return load_checkpoint(fetch(str(model_choice.file_of(store, model.name)))).state_dict()


def trained(store, task_id):
    """How many steps it has reported."""
    return len(trainings.curves(store, task_id)[0]) if trainings.unfinished(store) else STEPS


@pytest.mark.parametrize("seed", range(len(VICTIMS)))
def test_the_app_killed_in_training_ends_with_the_same_model_once(seed, ordered, run, tmp_path):
    (folder, asked, undisturbed), rng = ordered, random.Random(seed)
    store = Store(shutil.copytree(folder, tmp_path / "data"))
    task_id = trainings.start(store, asked)
    with LiveApp(store.folder) as app:
        moment(rng, lambda: trained(store, task_id), 1, 2)
        kill(app.process.pid, victim := VICTIMS[seed])
        assert registry.listed(store) == []
        if victim != "worker":
            app.process.wait()
            app.start()
        eventually(lambda: tasks.of_kind(store, "train")[0].state != "waiting", PATIENCE_S)
    assert trainings.unfinished(store) == []
    torch.testing.assert_close(tensors(store), tensors(undisturbed), rtol=0, atol=0)
    assert run(store.folder, "check")[0] == 0


def test_a_killed_command_is_resumed(ordered, tinyspot, tmp_path):
    folder, _, undisturbed = ordered
    store = Store(shutil.copytree(folder, tmp_path / "copy"))
    with tinyspot("train", "--recipe", "brief", wait=False, TINYSPOT_DATA=str(store.folder)) as first:
        (training,) = eventually(lambda: trainings.unfinished(store), PATIENCE_S)
        moment(random.Random(0), lambda: trained(store, training.id), 1, 2)
        first.kill()
    assert tinyspot("train", "--resume", TINYSPOT_DATA=str(store.folder)).returncode == 0
    torch.testing.assert_close(tensors(store), tensors(undisturbed), rtol=0, atol=0)


def test_a_kill_once_the_model_is_kept_trains_no_second(ordered):
    _, _, store = ordered
    (done,) = tasks.of_kind(store, "train")
    assert task.run_task(store, {}, tasks.Running(store, done.id)) == done.result
    assert len(registry.listed(store)) == 1
