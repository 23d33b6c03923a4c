import json
import threading

import pytest

from base.errors import BadRequest
from tests.support.fixtures import count_verdicts
from tests.support.learning import data_set
from training.datasets.reading import read_dataset
from workflows import tasks
from workflows.accounts import access
from workflows.accounts.typed_paths import typed_path
from workflows.exchange import import_task


@pytest.fixture
def root(tmp_path, monkeypatch):
    """It holds a data set. So does the folder beside it, whose name begins the same."""
    data_set(tmp_path / "footage/set", [1])
    data_set(tmp_path / "footage-private", [2])
    monkeypatch.setenv("TINYSPOT_ROOTS", str(tmp_path / "footage"))
    return tmp_path / "footage"


def test_without_roots_only_a_shared_server_is_limited(tmp_path, monkeypatch):
    assert typed_path(f' "{tmp_path}"') == tmp_path
    monkeypatch.setattr(access, "shared", threading.Event())
    access.shared.set()
    with pytest.raises(BadRequest, match="TINYSPOT_ROOTS"):
        typed_path(str(tmp_path))


@pytest.mark.parametrize("ending", ["", "/set", "/set/annotations.json", "/set/images/1.png", "/new/export"])
def test_what_lies_under_a_root_is_allowed(root, ending):
    (root / "set/again").symlink_to(root / "set")
    (root / "set/loop").symlink_to(root / "set/loop")
    assert typed_path(f"{root}{ending}").is_relative_to(root)


@pytest.mark.parametrize("ending", ["-private", "-absent", "/..", "/set/../../footage-private"])
def test_what_lies_outside_is_not(root, ending):
    with pytest.raises(BadRequest, match="leads outside"):
        typed_path(f"{root}{ending}")


@pytest.mark.parametrize("target", ["images", "images/2.png"])
@pytest.mark.parametrize("typed", ["set", "set/images/link.png", "set/annotations.json", "set/images/1.png"])
def test_nor_is_a_folder_with_a_link_that_leads_out(root, target, typed):
    (root / "set/images/link.png").symlink_to(f"{root}-private/{target}")
    with pytest.raises(BadRequest, match=r"link\.png leads outside"):
        typed_path(str(root / typed))


def test_nor_a_label_file_whose_pictures_would_be_sought_above_the_root(root, monkeypatch):
    (labels := root / "set/labels").mkdir()
    (labels / "1.txt").touch()
    monkeypatch.setenv("TINYSPOT_ROOTS", str(labels))
    with pytest.raises(BadRequest, match="leads outside"):
        typed_path(str(labels / "1.txt"))


def test_a_path_inside_a_label_file_is_never_opened(root):
    labels = json.loads((root / "set/annotations.json").read_text())
    for key, start in enumerate((root, "../../footage"), 2):
        labels["images"].append({"id": key, "file_name": f"{start}-private/images/2.png"})
    (root / "set/annotations.json").write_text(json.dumps(labels))
    dataset = read_dataset(root / "set")
    assert ([picture.name for picture in dataset.pictures], len(dataset.problems)) == (["images/1.png"], 2)


def test_an_import_is_checked_again_when_it_is_accepted_and_names_who_verified_it(store, root):
    tasks.perform(store, preview := import_task.read_path(store, str(root / "set")))
    (link := root / "set/more").symlink_to(f"{root}-private")
    with pytest.raises(BadRequest, match="leads outside"):
        import_task.accept(store, preview, "Beach", ["person"], True, "ann")
    link.unlink()
    tasks.perform(store, import_task.accept(store, preview, "Beach", ["person"], True, "ann"))
    assert count_verdicts(store, reviewer="ann, import of set") == count_verdicts(store) > 0
