import json
import uuid

from storage.queries.video import recordings
from tests.support.fixtures import act, record, seed
from tests.support.learning import photo
from workflows import library
from workflows.labelled import verified
from workflows.video import zones


def parts(store, collection, settle=True):
    file = store.folder / f"{uuid.uuid4()}.json"
    labelled = verified.snapshot(store, [collection], file) if settle else verified.of_collections(store, [collection])
    return {one.frame_id: one.part for one in labelled.pictures}


def test_only_complete_frames_teach_and_each_verdict_has_its_meaning(store):
    photo(store, 1, complete=False)
    boxes = [(10, 10, 18, 26), (40, 10, 48, 26), (70, 10, 78, 26), (100, 10, 108, 26)]
    seeded, drawn = seed(store, [(*box, 0.5) for box in boxes]), (130, 10, 138, 26)
    for kind, box in zip(("confirm", "reject", "unsure"), seeded.boxes, strict=False):
        act(store, kind, seeded.frame, box)
    act(store, "add", seeded.frame, -5, xyxy=drawn)
    act(store, "complete", seeded.frame)
    (picture,) = verified.of_collections(store, [seeded.collection]).pictures
    example = picture.example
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
    labelled = verified.of_collections(store, [video.collection])
    assert [one.frame_id for one in labelled.pictures] == [video.frames[index] for index in (0, 3, 4)]
    example = labelled.pictures[2].example
    assert example.ignore.tolist() == [[160, 120, 320, 240]]
    assert example.pixels()[32, 32, 0] > 180


def test_a_resumed_training_has_the_frames_that_it_began_with(store, tmp_path):
    collection = photo(store, 0).collection
    (begun,) = verified.snapshot(store, [collection], tmp_path / "frames.json").pictures
    photo(store, 1)
    (resumed,) = verified.snapshot(store, [collection], tmp_path / "frames.json").pictures
    assert (resumed.key(), resumed.part) == (begun.key(), begun.part)
    assert resumed.example.people.tolist() == begun.example.people.tolist()


def test_a_snapshot_that_0_2_0_wrote_is_read(store, tmp_path):
    frame = {"frame_id": 7, "key": "ab/0", "name": "a.png", "capture_id": 1, "capture": "Beach", "moment_s": 5.0}
    frame |= {
        "in_video": True,
        "size_wh": [9, 9],
        "people": [[1, 1, 4, 8]],
        "ignore": [],
        "corrected": [],
        "part": "val",
    }
    (tmp_path / "frames.json").write_text(json.dumps({"name": "Beach", "complete": 3, "lessons": [frame]}))
    labelled = verified.snapshot(store, [1], tmp_path / "frames.json")
    assert (labelled.part("val")[0].key(), labelled.people, labelled.thinned) == ("ab/0", 1, 2)
