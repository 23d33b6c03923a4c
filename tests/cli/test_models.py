import pytest

from cli.main import main
from tests.support.learning import made_up_model, photo
from workflows import model_choice
from workflows.train import trainings


@pytest.fixture
def command(store, monkeypatch, capsys):
    """In this process, for commands that load no network. Returns the status and all that was printed."""
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    return lambda *arguments: (main(list(map(str, arguments))), "".join(capsys.readouterr()))


def test_adopt_list_roll_back_and_delete(store, command):
    photo(store, 0)
    assert "This is the stock model" in command("models")[1]
    made_up_model(store)
    assert command("models", "adopt", "beach-1", "--collection", "Beach")[0] == 0
    assert "Beach: beach-1 (before: yolo11n)" in command("models")[1]
    shown = command("models", "show", "beach-1")[1]
    assert "AP50: 0.200 to 0.600" in shown
    assert "mean IoU of 0.90" in shown
    assert command("models", "rollback", "--collection", "Beach") == (0, "Beach goes back to yolo11n.\n")
    assert command("models", "rollback", "--default")[0] == 2
    command("models", "adopt", "beach-1", "--default")
    assert command("models", "delete", "beach-1") == (0, "Deleted beach-1.\nThe default goes back to yolo11n.\n")


def test_a_model_that_is_not_better_takes_insisting_even_as_a_file(store, command, tmp_path):
    made_up_model(store, "not better")
    command("models", "export", "beach-1", tmp_path / "copy.pt", "--format", "pt")
    for name in ("beach-1", tmp_path / "copy.pt"):
        status, said = command("models", "adopt", name, "--default")
        assert (status, model_choice.chosen(store)) == (2, "yolo11n")
        assert "is not better than yolo11n" in said
    assert command("models", "adopt", "beach-1", "--default", "--anyway")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "nobody to train on"),
        (["--collection", "Nowhere"], "no collection called"),
        (["--val", "x"], "go with --dataset"),
        (["--dataset", "x", "--minutes", "0"], "minutes"),
        (["--dataset", "x", "--minutes", "nan"], "minutes"),
        (["--dataset", "x", "--recipe", "slow"], "slow is not quick or full"),
        (["--dataset", "x", "--out", __file__], "exists"),
        (["--dataset", "x", "--model", "absent.pt"], "neither a weights file"),
        (["--starter", "hit-uav"], "CC BY 4.0"),
        (["--starter", "tinyperson", "--accept-terms"], "no direct download"),
        (["--resume"], "no interrupted training"),
    ],
)
def test_train_refuses_before_any_work(store, command, arguments, cause):
    status, said = command("train", *arguments)
    assert (status, trainings.unfinished(store)) == (2, [])
    assert cause in said
