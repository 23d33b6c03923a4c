import numpy as np
import pytest

from detector.boxes import area, intersection, iou
from tests.browser.driving import crowd
from tests.support.fixtures import act, record, seed
from workflows.learn import examples


@pytest.fixture
def gather(store, tmp_path):
    return lambda collection, name="verdicts.json": examples.snapshot(store, collection, tmp_path / name)


def covered(boxes, regions):
    xyxy = np.array(boxes, float).reshape(-1, 5)[:, :4]
    return (intersection(xyxy, regions).max(axis=1, initial=0) >= area(xyxy)).tolist()


def test_likely_boxes_are_taught_as_people_up_to_a_number(store, gather):
    photo = seed(store, crowd(120), size_wh=(1280, 960))
    act(store, "confirm", photo.frame, *photo.boxes[:20])
    (example,) = gather(photo.collection).examples
    assert 35 <= len(example.people) <= 50


def test_verdicts_are_taught_but_none_that_is_held_out(store, gather, monkeypatch):
    monkeypatch.setattr(examples, "LIKELY_CHANCE", 1)
    boxes = crowd(90)
    photo = seed(store, [*boxes, (*np.add(boxes[1][:4], 1), 0.1)], size_wh=(1280, 960))
    act(store, "confirm", photo.frame, *photo.boxes[:40])
    act(store, "reject", photo.frame, *photo.boxes[40:70], photo.boxes[-1])
    act(store, "unsure", photo.frame, photo.boxes[70])

    verdicts = gather(photo.collection)
    (example,) = verdicts.examples
    people, mistakes = ([one for one in verdicts.held_out if one.is_person == kind] for kind in (True, False))
    assert (len(example.people) + len(people), len(example.checked) + len(mistakes)) == (40, 30)  # Not the repeat.
    assert 7 <= len(verdicts.held_out) <= 14
    held = np.array([one.xyxy for one in verdicts.held_out])
    assert not iou(held, np.concatenate([example.people, example.checked])).any()
    assert all(covered([(*xyxy, 0) for xyxy in held], example.ignore))
    assert all(covered(boxes[70:], example.ignore))
    assert not intersection(example.checked, example.ignore).any()

    act(store, "complete", photo.frame)
    assert gather(photo.collection).examples[0].checked is not None  # A round resumes on what it began with.
    (complete,) = gather(photo.collection, "later.json").examples
    assert complete.checked is None
    assert covered(boxes[70:73], complete.ignore) == [True, False, False]


def test_a_large_photo_is_cut_to_the_tiles_with_a_verdict(store, gather):
    boxes = [(100 + 40 * index, 100, 110 + 40 * index, 122, 0.5) for index in range(8)] + [
        (2900, 1900, 2910, 1922, 0.5)
    ]
    photo = seed(store, boxes, size_wh=(3000, 2000))
    act(store, "confirm", photo.frame, *photo.boxes)

    verdicts = gather(photo.collection)
    assert len(verdicts.examples) <= 3
    placed = [(one, xyxy) for one in verdicts.examples for xyxy in one.people]
    placed += [(one.example, one.xyxy) for one in verdicts.held_out]
    assert len(placed) == len(boxes)
    for example, xyxy in placed:
        left, top, right, bottom = xyxy.astype(int)
        assert example.pixels().shape[1::-1] == example.size_wh
        assert (example.pixels()[top:bottom, left:right] == (220, 180, 150)).all()


def test_a_confirmed_track_teaches_several_frames_and_is_held_out_whole(store, gather):
    paths = {key: lambda frame, key=key: (30 * key, 9 * frame, 30 * key + 10, 9 * frame + 22, 0.5) for key in range(10)}
    video = record(store, paths, count=12)
    for boxes in video.tracks.values():
        act(store, "confirm", video.frames[0], boxes[0], whole=True)

    verdicts = gather(video.collection)
    assert len(verdicts.examples) >= examples.FRAMES_A_TRACK
    held = {one.xyxy[0] for one in verdicts.held_out}
    assert len(held) == len(verdicts.held_out) > 0
    assert all({*one.people[:, 0]} == set(range(0, 300, 30)) - held for one in verdicts.examples)
