"""Which network answers for whom. The engines are stand-ins that see the blobs of one colour channel."""

import numpy as np
import pytest

from detector.detail import DETAILS
from detector.people import People
from detector.search.passes import find_people
from detector.search.tuned import TunedNetwork
from models.tuning import Tuning
from tests.detector.blobs import SCORE, Sees

BASE, TUNED, BOTH = (255, 0, 0), (0, 255, 0), (255, 255, 0)


def scores(people, detail="auto", size_wh=(640, 240)):
    """The score of each (height, who sees them), or 0. They stand in a row."""
    rgb = np.zeros((size_wh[1], size_wh[0], 3), np.uint8)
    for index, (height, colour) in enumerate(people):
        rgb[20 : 20 + height, 20 + 100 * index : 20 + 100 * index + height // 2] = colour
    tuned = TunedNetwork(Sees(1), Tuning(network="n", enlargement=2, largest_px=30))
    found = tuned.add_to(find_people(Sees(0), rgb, detail), rgb, detail, in_video=False)
    places = (found.xyxy[:, 0] // 100).tolist()
    assert len(set(places)) == len(places)
    return [float(found.score[places.index(index)]) if index in places else 0 for index in range(len(people))]


@pytest.mark.parametrize("detail", DETAILS)
def test_an_empty_picture_has_nobody(detail):
    assert scores([], detail) == []


def test_the_tuned_network_adds_people_of_the_sizes_that_it_learned():
    found = scores([(12, TUNED), (16, BOTH), (16, BASE), (40, BASE), (60, TUNED)])
    assert found == pytest.approx([SCORE, SCORE, SCORE, SCORE, 0], rel=0.1)


@pytest.mark.parametrize("larger", [[40, 40], [100]])
def test_someone_near_hides_nobody_far_and_ranks_above_them(larger):
    far = [(12, TUNED), (16, BASE)]
    found = scores([*far, *((height, BASE) for height in larger)])
    assert found[:2] == pytest.approx(scores(far), abs=0.01)
    assert min(found[2:]) > max(found[:2])


def test_a_piece_of_someone_near_counts_for_little():
    rgb = np.zeros((200, 200, 3), np.uint8)
    rgb[30:42, 30:36] = rgb[30:42, 90:96] = TUNED
    near = People(np.array([[20, 20, 80, 180]], np.float32), np.ones(1, np.float32), np.zeros((1, 7), np.float16))
    found = TunedNetwork(Sees(1), Tuning(network="n", enlargement=2, largest_px=30)).add_to(near, rgb, "auto", True)
    assert found.xyxy[:, 0].round().tolist() == [20, 90, 30]
    assert found.score.tolist() == pytest.approx([1, SCORE, SCORE / 10])


def test_someone_whom_both_see_has_the_tuned_box_and_the_higher_score():
    rgb = np.zeros((100, 100, 3), np.uint8)
    rgb[20:40, 20:30] = TUNED
    ordinary = People(np.array([[19, 19, 31, 42]], np.float32), np.ones(1, np.float32), np.zeros((1, 7), np.float16))
    tuned = TunedNetwork(Sees(1), Tuning(network="n", enlargement=2, largest_px=30))
    found = tuned.add_to(ordinary, rgb, "auto", in_video=True)
    assert (found.xyxy.round().tolist(), found.score.tolist()) == ([[20, 20, 30, 40]], [1])
    assert (found.features.dtype, found.features[0, -1]) == (np.float16, 1)
