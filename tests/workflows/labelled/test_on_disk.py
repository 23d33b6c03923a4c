import shutil

import pytest

from base.errors import BadRequest
from tests.support.learning import data_set
from workflows.labelled import on_disk


def frames_in(labelled):
    return [size.frames for size in labelled.sizes().values()]


def test_a_set_is_split_by_capture_unless_validation_is_given(tmp_path):
    train, val = data_set(tmp_path / "a", range(28)), data_set(tmp_path / "b", range(40, 43))
    whole = on_disk.for_training({"train": train}, None, tmp_path / "scratch")
    assert frames_in(whole) == [20, 4, 4]
    assert len({(picture.example.capture, picture.part) for picture in whole.pictures}) == 7
    assert frames_in(on_disk.for_training({"train": train, "val": val}, None, tmp_path / "scratch")) == [28, 3, 0]


def test_a_sets_own_test_part_never_trains(tmp_path):
    data_set(tmp_path / "set/train", range(28))
    data_set(tmp_path / "set/test", range(40, 43))
    archive = shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set")
    labelled = on_disk.for_training({"train": tmp_path / archive}, None, tmp_path / "scratch")
    assert frames_in(labelled) == [24, 4, 3]
    assert all(picture.example.name.startswith("test/") for picture in labelled.part("test"))


def test_no_picture_is_in_two_parts_or_held_out_from_a_model_that_saw_it(tmp_path):
    numbers = {"train": range(6), "val": range(5, 8), "test": range(7, 12)}
    paths = {part: data_set(tmp_path / part, own) for part, own in numbers.items()}
    labelled = on_disk.for_training(paths, None, tmp_path / "scratch")
    labelled.keep_apart(seen={labelled.part("test")[-1].key()})
    assert frames_in(labelled) == [5, 3, 3]
    assert "3 frames" in labelled.notes[-1]


def test_a_set_without_people_is_refused(tmp_path):
    labels = data_set(tmp_path / "set", [1]) / "annotations.json"
    labels.write_text(labels.read_text().replace("person", "cone"))
    with pytest.raises(BadRequest, match="The classes are: cone"):
        on_disk.for_training({"train": labels.parent}, None, tmp_path / "scratch")


@pytest.mark.parametrize(("split", "count"), [(None, 1), ("train", 2), ("all", 3)])
def test_a_set_in_parts_is_scored_on_the_one_that_is_held_out(tmp_path, split, count):
    data_set(tmp_path / "set" / "train", [0, 1])
    data_set(tmp_path / "set" / "val", [9])
    assert len(on_disk.for_scoring(tmp_path / "set", tmp_path, split).pictures) == count
    with pytest.raises(BadRequest, match="no test part"):
        on_disk.for_scoring(tmp_path / "set", tmp_path, "test")
