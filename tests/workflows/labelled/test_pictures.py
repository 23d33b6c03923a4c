import shutil

import pytest

from base.errors import BadRequest
from tests.support.learning import data_set, photo
from workflows.compare import running
from workflows.compare.result import ComparisonRequest
from workflows.labelled import on_disk, verified


def names(labelled):
    return sorted(picture.example.name for picture in labelled.pictures)


def test_only_complete_frames_are_scored(store):
    collection = photo(store, 0, complete=False).collection
    with pytest.raises(BadRequest, match="Beach has no complete frame"):
        running.run(store, ComparisonRequest([], collection), store.folder, print)
    photo(store, 1)
    labelled = verified.of_collections(store, [collection])
    labelled.leave_out(set())
    assert (names(labelled), len(labelled.pictures[0].example.people), labelled.notes) == (["1.png"], 8, [])


def test_a_tuned_model_meets_neither_what_it_learnt_from_nor_the_frames_between(store):
    for number in range(0, 40, 2):
        collection = photo(store, number).collection
    trained = verified.snapshot(store, [collection], store.folder / "frames.json").pictures
    photo(store, 3)  # Completed since, and taken between two frames that trained.
    labelled = verified.of_collections(store, [collection])
    labelled.leave_out({one.key() for one in trained if one.part != "test"})
    assert names(labelled) == sorted(one.example.name for one in trained if one.part == "test")
    assert labelled.notes == ["Left out for every model: 18 pictures that one of them learnt from, or much like those."]


def test_a_copy_of_a_learnt_picture_is_left_out_of_a_data_set_unless_nothing_would_remain(tmp_path):
    labelled = on_disk.for_scoring(data_set(tmp_path / "set", range(3)), tmp_path)
    keys = [picture.key() for picture in labelled.pictures]
    labelled.leave_out(keys)
    assert (len(labelled.pictures), labelled.notes) == (3, [])
    shutil.copytree(tmp_path / "set", tmp_path / "copy")
    labelled = on_disk.for_scoring(tmp_path / "copy", tmp_path)
    labelled.leave_out(keys[:2])
    assert [picture.key() for picture in labelled.pictures] == keys[2:]
