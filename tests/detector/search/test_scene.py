"""What counts as a change. A stand-in for the search notes what it is asked."""

import numpy as np
import pytest

from detector.people import People
from detector.search.scene import Scene
from models.opencv import cv2

GROUND = cv2.blur(np.random.default_rng(0).integers(0, 255, (360, 640, 3), np.uint8), (5, 5))


def asked_about(frames):
    asked = []

    def find(pictures, changes):
        asked.extend("all" if change is None else change.blobs(np.zeros((0, 4))).tolist() for change in changes)
        return [People.empty() for _ in pictures]

    scene = Scene()
    for rgb in frames:
        scene.follow([rgb], find)
    return asked


def with_speck(left, levels=40):
    rgb = GROUND.copy()
    rgb[102:114, left : left + 4] -= levels
    return rgb


@pytest.mark.parametrize("left", [200, 201, 202, 203])
def test_a_dim_twelve_pixel_person_is_a_change_wherever_the_cells_fall_until_they_rest(left):
    first, *later = asked_about([GROUND, *[with_speck(left)] * 4])
    assert first == "all" and len(later) == 2
    assert all(x1 <= left + 2 <= x2 <= x1 + 8 and y1 <= 108 <= y2 for ((x1, y1, x2, y2),) in later)


def test_a_little_more_light_is_no_change_and_a_pan_a_lamp_or_another_size_is_one_of_all():
    assert asked_about([GROUND, GROUND + 6]) == ["all"]
    for other in (np.roll(GROUND, 9, axis=1), GROUND + 15, GROUND[:300]):
        assert asked_about([GROUND, other, other]) == ["all", "all"]


def test_someone_tiny_beside_a_walker_is_searched_again_and_if_missed_gets_another_look():
    beside, far = [188, 102, 192, 114], [500, 300, 504, 312]
    both = People(np.array([beside, far], np.float32), np.full(2, 0.9, np.float32), np.zeros((2, 0), np.float16))
    asked = []

    def find(pictures, changes):
        asked.extend(change.touches(both.xyxy).tolist() for change in changes if change)
        return [both[:0] if change else both for change in changes]

    scene = Scene()
    scene.follow([GROUND], find)
    assert scene.follow([with_speck(200)], find)[0].xyxy.tolist() == [far]
    scene.follow([GROUND] * 4, find)
    assert asked == [[True, False], [True, False]]
