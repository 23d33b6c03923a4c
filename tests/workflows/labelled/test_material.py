import shutil

import pytest

from base.errors import BadRequest
from storage.queries.video import recordings
from tests.support.fixtures import act, record, seed
from tests.support.learning import data_set, photo
from workflows import library
from workflows.labelled import on_disk, verified
from workflows.labelled.material import PartSize
from workflows.train import readiness
from workflows.video import zones


def parts(store, collection, settle=True):
    return {lesson.frame_id: lesson.part for lesson in verified.gather(store, [collection], settle).lessons}


def test_only_complete_frames_teach_and_each_verdict_has_its_meaning(store):
    photo(store, 1, complete=False)
    boxes = [(10, 10, 18, 26), (40, 10, 48, 26), (70, 10, 78, 26), (100, 10, 108, 26)]
    seeded, drawn = seed(store, [(*box, 0.5) for box in boxes]), (130, 10, 138, 26)
    for kind, box in zip(("confirm", "reject", "unsure"), seeded.boxes, strict=False):
        act(store, kind, seeded.frame, box)
    act(store, "add", seeded.frame, -5, xyxy=drawn)
    act(store, "complete", seeded.frame)
    (item,) = verified.material(store, verified.gather(store, [seeded.collection])).items
    example = item.example
    assert set(map(tuple, example.people.tolist())) == {boxes[0], drawn}
    assert set(map(tuple, example.corrected.tolist())) == {boxes[1], drawn}
    assert example.ignore.tolist() == [list(boxes[2])]
    assert example.pixels()[15, 12].tolist() == [220, 180, 150]


def test_parts_stay_fixed_as_frames_are_added_and_names_change(store):
    seeded = [photo(store, number) for number in range(0, 20, 2)]
    collection = seeded[0].collection
    first = parts(store, collection)
    assert [first[each.frame] for each in seeded] == sorted(first.values(), key=["train", "val", "test"].index)
    assert set(first.values()) == {"train", "val", "test"}
    library.rename(store, collection, None, "Shore")
    library.rename(store, collection, seeded[-1].source, "0 first.png")
    for number in (1, 19, *range(30, 40)):
        photo(store, number, "Shore" if number > 30 else "Beach")
    assert parts(store, collection).items() > first.items()


def test_looking_at_the_page_settles_nothing(store):
    collection = photo(store, 9).collection
    (alone,) = parts(store, collection, settle=False)
    for number in range(9):
        photo(store, number)
    assert parts(store, collection)[alone] == "test"


def test_a_video_gives_one_frame_a_second_and_a_zone_left_out_is_no_background(store):
    video = record(store, {1: lambda number: (20 + number, 20, 30 + number, 44, 0.9)}, count=6)
    for frame, box in zip(video.frames, video.tracks[1], strict=True):
        act(store, "reject" if frame == video.frames[3] else "confirm", frame, box)
        act(store, "complete", frame)
    with store.db.read() as db:
        camera = recordings.get(db, video.source).camera_id
    zones.save(store, camera, [zones.Zone(name="Road", watched=False, points=[(0.5, 0.5), (1, 0.5), (1, 1)])])
    gathered = verified.gather(store, [video.collection])
    assert [lesson.frame_id for lesson in gathered.lessons] == [video.frames[index] for index in (0, 3, 4)]
    example = verified.material(store, gathered).items[2].example
    assert example.ignore.tolist() == [[160, 120, 320, 240]]
    assert example.pixels()[32, 32, 0] > 180


def test_a_resumed_training_has_the_frames_that_it_began_with(store, tmp_path):
    collection = photo(store, 0).collection
    begun = verified.snapshot(store, [collection], tmp_path / "frames.json")
    photo(store, 1)
    assert verified.snapshot(store, [collection], tmp_path / "frames.json") == begun


def test_readiness_says_what_is_lacking(store):
    collection = photo(store, 0, complete=False).collection
    assert readiness.of(store, [collection]).level == "nothing"
    for number in range(1, 8):
        photo(store, number)
    assert "Complete more frames, above all in “Beach”" in readiness.of(store, [collection]).advice
    for number in range(8, 21):
        photo(store, number)
    ready = readiness.of(store, [collection])
    assert (ready.level, ready.complete, ready.sizes["test"]) == ("few", 20, PartSize(3, 24))


def frames_in(material):
    return [size.frames for size in material.sizes().values()]


def test_a_set_is_split_by_capture_unless_validation_is_given(tmp_path):
    train, val = data_set(tmp_path / "a", range(28)), data_set(tmp_path / "b", range(40, 43))
    whole = on_disk.material({"train": train}, None, tmp_path / "scratch")
    assert frames_in(whole) == [20, 4, 4]
    assert len({(item.example.capture, item.part) for item in whole.items}) == 7
    assert frames_in(on_disk.material({"train": train, "val": val}, None, tmp_path / "scratch")) == [28, 3, 0]


def test_a_sets_own_test_part_never_trains(tmp_path):
    data_set(tmp_path / "set/train", range(28))
    data_set(tmp_path / "set/test", range(40, 43))
    archive = shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set")
    material = on_disk.material({"train": tmp_path / archive}, None, tmp_path / "scratch")
    assert frames_in(material) == [24, 4, 3]
    assert all(item.example.name.startswith("test/") for item in material.part("test"))


def test_no_picture_is_in_two_parts_or_held_out_from_a_model_that_saw_it(tmp_path):
    numbers = {"train": range(6), "val": range(5, 8), "test": range(7, 12)}
    paths = {part: data_set(tmp_path / part, own) for part, own in numbers.items()}
    material = on_disk.material(paths, None, tmp_path / "scratch")
    material.keep_apart(seen={material.part("test")[-1].key})
    assert frames_in(material) == [5, 3, 3]
    assert "3 frames" in material.notes[-1]


def test_a_set_without_people_is_refused(tmp_path):
    labels = data_set(tmp_path / "set", [1]) / "annotations.json"
    labels.write_text(labels.read_text().replace("person", "cone"))
    with pytest.raises(BadRequest, match="The classes are: cone"):
        on_disk.material({"train": labels.parent}, None, tmp_path / "scratch")
