import io
import json
import pickle
import zipfile

import pytest

from cli.main import main
from models.weights import ModelError
from tests.support.hub import hub_server
from workflows import model_choice
from workflows.train import hub, registry

FIRST, SECOND = "a" * 40, "b" * 40


@pytest.fixture
def server(store, tmp_path, monkeypatch):
    with hub_server() as server:
        for name, value in (server.environment | {"TINYSPOT_DATA": str(store.folder)}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(tmp_path)
        yield server


def test_a_name_is_told_from_a_path(server, tmp_path):
    (tmp_path / "mine").mkdir()
    for path in ("yolo11n", "runs/best.pt", "runs/a/best.pt", "mine/detr", "../a", "/a/b", "~/a", "https://a.b/c/d"):
        assert hub.named_in_command(path) is None
    for name in ("ann/air:w/a b.pt@v1", "https://huggingface.co/ann/air/blob/v1/w/a%20b.pt?download=true"):
        assert hub.named_in_command(name) == ("ann/air", "w/a b.pt", "v1")


def test_a_checkpoint_is_kept_and_stays_at_its_revision(server, store, weights_folder, capsys):
    content = (weights_folder / "yolo11n.pt").read_bytes()
    server.publish("ann/air", FIRST, {"README.md": b"", "w/best.pt": content, "w/last.pt": b""})
    assert main(["models", "adopt", "ann/air", "--default", "--json"]) == 0
    (model,) = json.loads(capsys.readouterr().out)["models"]
    assert model["origin"].endswith(f"as ann/air:w/best.pt@{FIRST}.")
    assert model_choice.chosen(store) == str(file := model_choice.file_of(store, "air-1"))

    server.publish("ann/air", SECOND, {"w/best.pt": b"other"})
    server.asked.clear()
    assert main(["evaluate", "absent", "--model", "ann/air", "--model", f"ann/air:w/best.pt@{FIRST}"]) == 2
    assert (capsys.readouterr().out.count("air-1: Fetched"), server.asked, file.read_bytes()) == (2, [], content)


def test_what_cannot_be_fetched_is_explained_and_leaves_nothing(server, store):
    server.publish("ann/two", FIRST, {"n.pt": b"n", "s.pt": b"s"})
    server.publish("ann/none", FIRST, {"model.onnx": b""})
    server.bodies[f"/ann/two/resolve/{FIRST}/s.pt"] = b"changed"
    server.bodies["/api/models/ann/page/revision/main?blobs=true"] = b"<html>"
    causes = {"two": "ann/two:n.pt, ann/two:s.pt", "two:s.pt": "checksum", "none": "no checkpoint"}
    for name, cause in (causes | {"absent": "Check the name", "two@v9": "Check the name", "page": "answer"}).items():
        with pytest.raises(ModelError, match=cause):
            hub.keep(store, hub.parsed(f"ann/{name}"))
    assert registry.listed(store) == list(store.media.incoming.iterdir()) == []


@pytest.mark.slow
def test_a_checkpoint_that_holds_code_is_refused(server, store):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("best/data.pkl", pickle.dumps({"model": print}, 2))
        archive.writestr("best/version", "3")
    server.publish("ann/odd", FIRST, {"best.pt": content.getvalue()})
    with pytest.raises(ModelError, match="unsafe"):
        hub.keep(store, hub.parsed("ann/odd"))
    assert registry.listed(store) == []
