"""Made-up pieces in a picture of 640 x 480, three frames a second. People are 60 px tall."""

import numpy as np
import pytest

from detector.tracking.joining import Limits, join
from detector.tracking.paths import Sightings


def piece(first, last, x=100, speed=10, y=200, size_wh=(24, 60), score=0.8):
    """`x` is where it would be on frame 0."""
    corners = np.array([0, 0, *size_wh])
    return [(n / 3, *(corners + (x + speed * n, y) * 2).clip(0, (640, 480) * 2), score) for n in range(first, last + 1)]


def joined(*pieces, clothes=0.15, **limits):
    """The tracks that each piece's boxes end in, and the links in doubt."""
    table = np.array(sorted((*box, track) for track, boxes in enumerate(pieces, 1) for box in boxes))
    before = table[:, 6].astype(np.int64)
    seen = Sightings(table[:, 0], table[:, 1:5], table[:, 5], before)
    result = join(seen, (640, 480), lambda *_: clothes, Limits(**limits))
    ends = [(link.earlier, link.later) for link in result.links]
    doubts = [(before[one], before[other]) for one, other in ends if result.track[one] != result.track[other]]
    return [set(result.track[before == track].tolist()) for track in range(1, len(pieces) + 1)], doubts


def test_a_head_coming_in_a_second_box_and_a_leg_going_out_belong_to_the_walker():
    head, leg = piece(4, 4, size_wh=(20, 15), score=0.3), piece(31, 31, y=235, size_wh=(12, 25), score=0.4)
    second = piece(8, 28, size_wh=(22, 30), score=0.2)
    assert joined(piece(5, 30), head, second, leg) == ([{1}] * 4, [])


@pytest.mark.parametrize(
    "pieces",
    [
        (piece(0, 30), piece(5, 25, x=106)),
        (piece(0, 60, x=200, speed=0, score=0.2), piece(10, 11, score=0.8)),
        (piece(0, 30), piece(10, 11, y=300, score=0.3)),
    ],
    ids=["one behind another", "a glimpse of someone before a post", "a faint neighbour"],
)
def test_someone_else_is_no_part(pieces):
    assert joined(*pieces) == ([{1}, {2}], [])


def test_a_walker_is_joined_across_a_pillar_with_what_showed_behind_it():
    pieces = piece(0, 10), piece(25, 35), piece(17, 18, size_wh=(10, 20), score=0.2)
    assert joined(*pieces) == ([{1}] * 3, [])
    assert joined(*pieces, clothes=0.6) == ([{1}, {2}, {3}], [])
    assert joined(*pieces, clothes=0.45) == ([{1}, {2}, {3}], [(1, 2)])


def test_two_who_could_each_be_the_one_are_asked_about():
    tracks, doubts = joined(piece(0, 10), piece(25, 35, y=180), piece(25, 35, y=222))
    assert (tracks, len(doubts)) == ([{1}, {2}, {3}], 1)


def test_whoever_comes_in_where_another_went_out_is_only_asked_about():
    assert joined(piece(0, 12, x=500), piece(18, 30, x=800, speed=-10)) == ([{1}, {2}], [(1, 2)])


@pytest.mark.parametrize(
    ("limits", "tracks"),
    [({"held": {2}}, [{2}, {2}]), ({"held": {1, 2}}, [{1}, {2}]), ({"held": {1}, "closed": {1}}, [{1}, {2}])],
)
def test_what_a_reviewer_has_worked_on_stays(limits, tracks):
    assert joined(piece(0, 10), piece(20, 30), **limits)[0] == tracks
