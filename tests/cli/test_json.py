import json

import pytest
from PIL import Image

from cli.main import main, parser
from tests.support.fixtures import act, record, seed
from tests.support.learning import made_up_model
from tests.test_docs import commands
from workflows import library
from workflows.train import trainings
from workflows.train.request import TrainingData

BOXES = [(10, 10, 30, 60, 0.9), (100, 10, 120, 60, 0.8), (200, 10, 220, 60, 0.1)]


@pytest.fixture
def run(store, tmp_path, monkeypatch, capfd):
    """Returns the status, the JSON on standard output, and standard error."""
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        status = main(list(arguments))
        out, error = capfd.readouterr()
        return status, json.loads(out) if out[:1] in ("[", "{") else out, error

    return command


def test_every_command_that_reports_takes_it():
    lacking = [each.prog for each in commands() if "--json" not in each._option_string_actions]
    assert lacking == ["tinyspot serve", "tinyspot worker"]
    for words in ("models --json", "models --json list", "models list --json", "user --json - remove ann"):
        assert parser().parse_args(words.split()).json == "-"


def test_collections_are_listed_renamed_and_deleted_only_when_confirmed(run, store):
    assert run("collections", "--json")[1] == []
    photo = seed(store, BOXES)
    record(store, {1: lambda number: (10, 10, 30, 60, 0.9)}, count=3, collection="Gate")
    act(store, "confirm", photo.frame, photo.boxes[0])
    gate, beach = run("collections", "--json")[1]
    assert [gate[key] for key in ("name", "files", "frames", "waiting")] == ["Gate", 1, 3, 1]
    assert [beach[key] for key in ("name", "files", "confirmed", "waiting")] == ["Beach", 1, 1, 2]
    assert run("collections")[1].splitlines()[2].split() == [*"1101002", "people", "Beach"]
    assert run("collections", "purpose", "Park", "labels")[0] == 2
    assert run("collections", "purpose", "Beach", "labels", "--json")[1] == [gate, beach | {"purpose": "labels"}]
    assert run("collections", "purpose", "Beach", "people")[1] == "Beach is for finding people.\n"
    assert run("collections", "rename", "Beach", "Gate")[0] == run("collections", "delete", "Park", "--yes")[0] == 2
    assert run("collections", "rename", "Beach", "Bay", "--json")[1] == [gate, beach | {"name": "Bay"}]
    status, _, said = run("collections", "delete", "Bay")
    assert (status, len(library.collections(store))) == (2, 2) and "3 boxes, 1 verdict" in said
    assert run("collections", "delete", "Bay", "--yes", "--json", "-")[1] == [gate]


def test_a_file_replaces_only_the_same_commands(run, store, tmp_path):
    seed(store, BOXES)
    (tmp_path / "mine.json").write_text(mine := '{"files": []}')
    for command in ("collections", "check", "models"):
        assert [run(command, "--json", f"out/{command}.json")[0] for _ in range(2)] == [0, 0]
        assert json.loads((tmp_path / f"out/{command}.json").read_text())
        assert [run(command, "--json", name)[0] for name in ("mine.json", "out", "new/")] == [2, 2, 2]
    assert run("check", "--json", "out/models.json")[0] == run("backup", "b.zip", "--json", "b.zip")[0] == 2
    assert (tmp_path / "mine.json").read_text() == mine


def test_a_slash_means_a_folder_and_each_command_says_what_it_did(run, store, tmp_path, monkeypatch):
    photo = seed(store, BOXES)
    act(store, "confirm", photo.frame, photo.boxes[0])
    made_up_model(store)
    (model,) = run("models", "show", "beach-1", "--json")[1]["models"]
    assert model["record"]["comparison"]["verdict"] == "better"
    in_use = run("models", "adopt", "beach-1", "--collection", "Beach", "--json")[1]["in_use"]
    assert in_use[1] == {"collection": "Beach", "model": "beach-1", "before": "yolo11n"}
    exported = run("export", "lists/", "--format", "csv", "--reviewer", "ANN", "--json")[1]
    assert "1 box" in exported["summary"][0] and len(list(tmp_path.glob("lists/*.csv"))) == 1
    saved = run("backup", "new/backups/", "--json")[1]
    assert [tmp_path / saved["file"]] == list(tmp_path.glob("new/backups/tinyspot-*.zip"))
    assert "is a file" in run("backup", f"{saved['file']}/")[2]
    monkeypatch.setenv("TINYSPOT_DATA", str(tmp_path / "other"))
    assert run("restore", "new/backups/", "--json")[1]["summary"] == saved["summary"]
    assert run("check", "--json")[1]["problems"] == run("user", "--json")[1] == []
    status, found, _ = run("detect", "absent.jpg", "--json")
    assert (status, [(file["path"], file["outcome"]) for file in found["files"]]) == (2, [("absent.jpg", "refused")])


def test_format_settles_an_ambiguous_set_for_import_and_train(run, tmp_path, weights_folder, monkeypatch):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    (tmp_path / "set").mkdir()
    Image.new("RGB", (100, 100)).save(tmp_path / "set/a.jpg")
    (tmp_path / "set/a.txt").write_text("0 1 0.2 0.4 0.2 0.2")
    (tmp_path / "set/classes.txt").write_text("person")
    settled = "--format", "yolo-track-second"
    assert run("import", "set", *settled, "--dry-run", "--json")[1]["stored"] is None
    stored = run("import", "set", *settled, "--verified", "--json")[1]["stored"]
    assert stored == {"collection": "set", "pictures": 1, "people": 1, "complete": 1}
    assert "--format yolo-track-second" in run("train", "--dataset", "set")[2]
    # The labels are read, and then the class is found wanting.
    assert "takes them as --people" in run("train", "--dataset", "set", *settled, "--people", "car")[2]
    older = {"collections": [], "dataset": "set", "start": "a", "old": "a", "recipe": "quick", "options": {}}
    assert trainings.request_of(older).data == TrainingData([], "set")
