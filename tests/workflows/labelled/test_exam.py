import shutil

import pytest

from base.errors import BadRequest
from tests.support.learning import data_set, photo
from workflows.compare.result import ComparisonRequest
from workflows.labelled import exam as exams
from workflows.labelled import verified


def names(exam):
    return sorted(question.example.name for question in exam.questions)


def test_only_complete_frames_are_scored(store):
    collection = photo(store, 0, complete=False).collection
    with pytest.raises(BadRequest, match="Beach has no complete frame"):
        exams.of_collection(store, collection)
    photo(store, 1)
    exam = exams.of_collection(store, collection)
    exam.leave_out(set())
    assert (names(exam), len(exam.questions[0].example.people), exam.notes) == (["1.png"], 8, [])


def test_a_tuned_model_meets_neither_what_it_learnt_from_nor_the_frames_between(store):
    for number in range(0, 40, 2):
        collection = photo(store, number).collection
    lessons = verified.gather(store, [collection], settle=True).lessons
    photo(store, 3)  # Completed since, and taken between two frames that trained.
    exam = exams.of_collection(store, collection)
    exam.leave_out({lesson.key for lesson in lessons if lesson.part != "test"})
    assert names(exam) == sorted(lesson.name for lesson in lessons if lesson.part == "test")
    assert exam.notes == ["Left out for every model: 18 pictures that one of them learnt from, or much like those."]


def test_a_copy_of_a_learnt_picture_is_left_out_of_a_data_set_unless_nothing_would_remain(tmp_path):
    exam = exams.of_dataset(ComparisonRequest([]), data_set(tmp_path / "set", range(3)), tmp_path)
    keys = [question.key() for question in exam.questions]
    exam.leave_out(keys)
    assert (len(exam.questions), exam.notes) == (3, [])
    shutil.copytree(tmp_path / "set", tmp_path / "copy")
    exam = exams.of_dataset(ComparisonRequest([]), tmp_path / "copy", tmp_path)
    exam.leave_out(keys[:2])
    assert [question.key() for question in exam.questions] == keys[2:]


@pytest.mark.parametrize(("split", "count"), [(None, 1), ("train", 2), ("all", 3)])
def test_a_set_in_parts_is_scored_on_the_one_that_is_held_out(tmp_path, split, count):
    data_set(tmp_path / "set" / "train", [0, 1])
    data_set(tmp_path / "set" / "val", [9])
    assert len(exams.of_dataset(ComparisonRequest([], split=split), tmp_path / "set", tmp_path).questions) == count
    with pytest.raises(BadRequest, match="no test part"):
        exams.of_dataset(ComparisonRequest([], split="test"), tmp_path / "set", tmp_path)
