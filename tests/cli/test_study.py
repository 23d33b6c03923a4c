"""Real weights, trained for a few steps. The command runs in this process, which has torch already."""

import json

import pytest
import yaml

from cli.main import main
from tests.support.learning import data_set
from tests.support.studied import as_published, design_of, made_up_runs
from training.studies.analysis import table_of
from training.studies.effects import fit_mixed
from training.studies.findings import StudyFindings
from training.trainer import loop
from training.trainer.fitter import Fitter
from workflows import tasks
from workflows.labelled.pictures import PartSize
from workflows.studies import studies, wording
from workflows.studies.results import Results

STUDY = {
    "title": "Bay <script>",
    "dataset": "set",
    "val": "val",
    "fixed": {"crop": 96, "enlargement": 1, "batch": 2, "keep_base": False},
    # No picture is this sharp, so the second level fails.
    "factors": {"least_sharpness": [0, 1e9]},
    **{"seeds": 1, "epochs": 2, "epoch_samples": 4, "windows": 2},
}


@pytest.fixture
def study(store, weights_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    data_set(tmp_path / "set", range(4))
    data_set(tmp_path / "val", [9])

    def run(*options, **changes):
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(STUDY | changes))
        return main(["study", str(tmp_path / "mine.yaml"), *map(str, options)])

    return run


def test_a_study_resumes_records_a_failed_run_as_missing_and_repeats_no_work(
    study, store, tmp_path, capsys, monkeypatch
):
    steps, step = [], Fitter.step

    def counted(fitter, batches, rate, number):
        steps.append(number)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return step(fitter, batches, rate, number)

    monkeypatch.setattr(Fitter, "step", counted)
    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    assert study() == 130
    assert capsys.readouterr().out.startswith("2 runs: 2 least_sharpness x 1 seed.")
    assert study("--runs", 1) == 0
    assert "Stopped after 1 of 2 runs." in capsys.readouterr().out
    assert studies.is_stopped(store, *studies.listed(store))

    assert study("--json", tmp_path / "out.json", "--report", tmp_path / "out.html") == 1
    said = capsys.readouterr()
    assert "1 missing run with least_sharpness 1000000000.0. Every picture counts as blurred." in said.err
    assert "too few runs to tell" in said.out
    done, failed = json.loads((tmp_path / "out.json").read_text())["runs"]
    assert (len(done["curve"]), done["error"], failed["final"]) == (2, None, None)
    assert 0 < done["curve"][0]["seconds"] < done["final"]["seconds"]
    report = (tmp_path / "out.html").read_text()
    assert ("Bay &lt;script&gt;" in report, "<script" in report, report.count("<svg")) == (True, False, 7)

    assert study(factors={"least_sharpness": [2e9, 0]}) == 1
    assert steps == [0, 1, 2, 3, 3]


def test_a_run_that_keeps_stopping_the_process_is_given_up(study, store, capsys, monkeypatch):
    def crash(*_):
        raise SystemExit

    monkeypatch.setattr("training.studies.trial.Runner.run", crash)
    for _ in range(tasks.MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            study()
    (run,) = studies.runs_of(store, studies.listed(store)[0].id)
    assert "kept stopping" in run.error


def test_the_cost_alone_starts_nothing(study, store, capsys):
    assert study("--cost") == 0
    assert "of training" in capsys.readouterr().out
    assert studies.listed(store) == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"dataset": "nowhere"}, "cannot be found"),
        ({"recipe": "nowhere.yaml"}, "cannot be read"),
        ({"dataset": None, "val": None, "collections": ["Beach"]}, "no collection called 'Beach'"),
        ({"seeds": 0}, "seeds: Input should be greater"),
        ({"fixed": {"image_size": 1280, "batch": 256}}, "Every run failed. The first: It needs about"),
    ],
)
def test_a_study_that_cannot_be_done_says_why(study, capsys, monkeypatch, changes, cause):
    monkeypatch.setattr("training.studies.trial.free_memory", lambda device: 8e9)
    assert study(**changes) == 2
    assert cause in capsys.readouterr().err


def test_the_cost_as_json(study, capsys):
    assert study("--cost", "--json") == 0
    assert json.loads(capsys.readouterr().out)["planned"] == 2


def test_a_file_is_not_replaced_unasked(study, tmp_path, capsys):
    labels = tmp_path / "set/annotations.json"
    before = labels.read_bytes()
    assert study("--json", labels) == 2
    assert ("add --overwrite" in capsys.readouterr().err, labels.read_bytes()) == (True, before)


@pytest.mark.parametrize(
    ("noise", "on_ap50", "on_f1"),
    [
        (0.003, "AP50 hardly moved", "higher with accumulation 1 than 4"),
        (0.1, "too few runs to tell", "too few runs to tell"),
    ],
)
def test_a_sentence_tells_no_effect_from_too_few_runs(noise, on_ap50, on_f1):
    design = design_of()
    runs = made_up_runs(design, as_published, noise)
    mixed = {name: fit_mixed(table_of(design.levels, runs), list(design.levels), name) for name in wording.HEADLINES}
    found = Results(design, "yolo11n", PartSize(1, 1), PartSize(1, 1), [], [], runs, StudyFindings([], mixed, {}, []))
    ap50, f1 = wording.verdicts(found)["accumulation"]
    assert (on_ap50 in ap50, on_f1 in f1) == (True, True)
