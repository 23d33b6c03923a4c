from collections import Counter

import numpy as np

from detector.ground.projection import Position
from detector.ground.spots import group


def north(metres, radius_m=6.0):
    return Position(metres / 110_574, 30, radius_m)


def test_nothing():
    assert group([], []) == []


def test_cameras_and_unknown_places_are_no_spot():
    camera = Position(0, 30, camera_only="no height recorded")
    assert group([None, camera, camera, north(0)], "abcd") == [None, None, None, 1]


def test_one_spot_from_three_photos():
    assert group([north(0), north(50), north(2), north(-1)], "aabc") == [1, 2, 1, 1]


def test_two_people_in_one_photo_stay_two_and_pair_with_the_nearest():
    assert group([north(0), north(3), north(3.5), north(0.5)], "aabb") == [1, 2, 2, 1]
    assert group([north(0), north(1), north(0.4)], "aab") == [1, 2, 1]


def test_the_errors_set_the_reach_up_to_a_limit():
    assert group([north(0, 2), north(4, 2)], "ab") == [1, 2]
    assert group([north(0, 90), north(40, 90)], "ab") == [1, 2]


def test_no_chain_along_a_beach():
    metres = np.arange(300) * 3.0
    spots = np.array(group([north(each) for each in metres], [{each} for each in range(300)]))
    assert max(np.ptp(metres[spots == spot]) for spot in spots) <= 8.5
    assert max(Counter(spots).values()) > 1
