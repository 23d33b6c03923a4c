import numpy as np

from detector.people import People
from detector.posture.walking import allowing_for_walk
from workflows.detection.track_postures import TrackPostures


def test_an_upright_walker_faces_the_way_they_go_and_nobody_else_is_turned():
    cases = [
        ("standing", (70, 0), "side"),
        ("unknown", (10, 30), "front"),
        ("standing", (10, -30), "back"),
        ("standing", (30, 2), "as read"),
        ("lying", (70, 0), "as read"),
        (None, (70, 0), "as read"),
    ]
    postures, velocity, expected = zip(*cases, strict=True)
    readings, xyxy = [(posture, "as read") for posture in postures], np.tile([0.0, 0, 40, 100], (len(cases), 1))
    assert allowing_for_walk(readings, xyxy, np.array(velocity)) == list(zip(postures, expected, strict=True))
    assert allowing_for_walk(readings, xyxy * (1, 1, 2, 1), np.array(velocity)) == readings


def test_one_odd_reading_changes_nothing_unless_the_box_changes_too():
    read = ["standing", "sitting", "standing", "unknown", "sitting", "sitting", "standing", "lying"]
    postures, shown = TrackPostures(), []
    for n, posture in enumerate(read):
        xyxy = np.array([[n, 0, n + 40, 100 if n < 6 else 140]], np.float32)
        people = People(xyxy, np.ones(1, np.float32), np.zeros((1, 0), np.float16))
        shown += postures.update(n, people, [1], lambda _, posture=posture: [(posture, "side")])
    assert [posture for posture, _ in shown] == [*["standing"] * 5, "sitting", "standing", "lying"]
