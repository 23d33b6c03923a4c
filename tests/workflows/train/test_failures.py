"""A training or a study that runs out of memory loses nothing."""

import pytest
import torch
import yaml

from cli.main import main
from tests.support.learning import brief_recipe, data_set, photo
from training.trainer import loop
from training.trainer.fitter import Fitter
from workflows import tasks
from workflows.studies import studies
from workflows.train import registry, request, running, trainings


@pytest.fixture
def steps(store, weights_folder, monkeypatch):
    """The number of each step that is begun. The second asks for more memory than there is."""
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    monkeypatch.setenv("TINYSPOT_ENGINE", "pytorch")
    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    begun, step = [], Fitter.step

    def counted(fitter, batches, rate, number):
        begun.append(number)
        if len(begun) == 2:
            torch.empty(2**60, dtype=torch.uint8)
        return step(fitter, batches, rate, number)

    monkeypatch.setattr(Fitter, "step", counted)
    return begun


def test_a_failed_training_keeps_its_state_and_then_its_model(store, steps, capsys, monkeypatch):
    (collection,) = {photo(store, number).collection for number in range(3)}
    asked = request.make(store, request.TrainingData([collection]), brief_recipe(store, 3))
    tasks.perform(store, failed := trainings.start(store, asked))
    tasks.remove(store, trainings.start(store, asked))
    assert [(each.id, each.error[:14]) for each in trainings.interrupted(store)] == [(failed, "Memory ran out")]

    def unreadable(*_):
        raise OSError("The pictures cannot be read.")

    with monkeypatch.context() as patch:
        patch.setattr(running, "_compared", unreadable)
        assert main(["train", "--resume"]) == 2
    model = trainings.finished_model(store, failed)
    assert f"Its finished model is kept, as {model}. To go on: tinyspot train --resume" in capsys.readouterr().err
    content = model.read_bytes()

    assert main(["train", "--resume"]) == 0
    assert (steps, trainings.unfinished(store)) == ([0, 1, 1, 2], [])
    assert [(store.folder / f"models/{each.name}.pt").read_bytes() for each in registry.listed(store)] == [content]


def test_a_failed_run_of_a_study_goes_on_from_its_state(store, steps, tmp_path):
    data_set(tmp_path / "set", range(4))
    data_set(tmp_path / "val", [9])
    study = {"dataset": "set", "val": "val", "seeds": 1, "epochs": 2, "epoch_samples": 2, "windows": 2}
    study |= {"fixed": {"crop": 96, "enlargement": 1, "batch": 2}, "factors": {"least_sharpness": [0, 1e9]}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    assert [main(["study", str(tmp_path / "study.yaml")]) for _ in range(2)] == [2, 1]
    (done,) = studies.listed(store)
    assert (steps, [len(run.curve) for run in studies.runs_of(store, done.id) if run.final]) == ([0, 1, 1], [2])
