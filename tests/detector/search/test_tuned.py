"""Which network answers for whom. The engines are stand-ins that see the blobs of one colour channel."""

import numpy as np
import pytest

from detector.detail import DETAILS
from detector.people import People
from detector.search.passes import find_people
from detector.search.scene import Scene
from detector.search.tuned import TunedNetwork
from models.tuning import Tuning
from tests.detector.blobs import SCORE, Sees

BASE, TUNED, BOTH = (255, 0, 0), (0, 255, 0), (255, 255, 0)


def added(tuned, ordinary, rgb, detail="auto", in_video=True):
    return tuned.find(Sees(0), lambda _: [ordinary], [rgb], detail, in_video)[0]


def scores(people, detail="auto", size_wh=(640, 240)):
    """The score of each (height, who sees them), or 0. They stand in a row."""
    rgb = np.zeros((size_wh[1], size_wh[0], 3), np.uint8)
    for index, (height, colour) in enumerate(people):
        rgb[20 : 20 + height, 20 + 100 * index : 20 + 100 * index + height // 2] = colour
    tuned = TunedNetwork(Sees(1), Tuning(network="n", enlargement=2, largest_px=30))
    found = added(tuned, find_people(Sees(0), rgb, detail), rgb, detail, in_video=False)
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
    found = added(TunedNetwork(Sees(1), Tuning(network="n", enlargement=2, largest_px=30)), near, rgb)
    assert found.xyxy[:, 0].round().tolist() == [20, 90, 30]
    assert found.score.tolist() == pytest.approx([1, SCORE, SCORE / 10])


def test_someone_whom_both_see_has_the_tuned_box_and_the_higher_score():
    rgb = np.zeros((100, 100, 3), np.uint8)
    rgb[20:40, 20:30] = TUNED
    ordinary = People(np.array([[19, 19, 31, 42]], np.float32), np.ones(1, np.float32), np.zeros((1, 7), np.float16))
    tuned = TunedNetwork(Sees(1), Tuning(network="n", enlargement=2, largest_px=30))
    found = added(tuned, ordinary, rgb)
    assert (found.xyxy.round().tolist(), found.score.tolist()) == ([[20, 20, 30, 40]], [1])
    assert (found.features.dtype, found.features[0, -1]) == (np.float16, 1)


class Counts(Sees):
    gives_hints, pixels = True, 0

    def run(self, tiles, floor):
        for tile in tiles:
            self.pixels += tile[..., 0].size
            yield from super().run([tile], floor)


def searched(people, size_wh, **options):
    """The boxes found, how many pictures got the stock search, and the pixels that the tuned network was shown."""
    rgb = np.zeros((size_wh[1], size_wh[0], 3), np.uint8)
    for (left, top, right, bottom), colour in people:
        rgb[top:bottom, left:right] = colour
    tuned, in_full = TunedNetwork(Counts(1), Tuning(network="n", enlargement=2, largest_px=30, **options)), []

    def stock_search(pictures):
        in_full.extend(pictures)
        return [find_people(Sees(0), one, "auto") for one in pictures]

    (found,) = tuned.find(Sees(0), stock_search, [rgb], "auto", in_video=False)
    return np.array(sorted(found.xyxy.tolist())), len(in_full), tuned.engine.pixels


def test_a_trusted_network_enlarges_only_around_people_and_an_older_file_searches_in_full():
    people = [((100, 100, 106, 112), TUNED), ((636, 376, 646, 396), TUNED)]  # The second is on two seams.
    quick, older = searched(people, (1920, 1080), stock_search=False), searched(people, (1920, 1080))
    for boxes, _, _ in (quick, older):
        np.testing.assert_allclose(boxes, [box for box, _ in people], atol=1)
    assert (quick[1], older[1]) == (0, 1) and quick[2] < older[2] / 2
    assert not len(searched([], (640, 480), stock_search=False)[0])


def test_someone_too_large_for_a_trusted_network_brings_the_stock_search():
    people = [((100, 100, 106, 112), TUNED), ((500, 500, 504, 540), BASE), ((900, 300, 904, 308), BASE)]
    boxes, in_full, _ = searched(people, (3840, 720), stock_search=False)
    np.testing.assert_allclose(boxes, [box for box, _ in people], atol=1.5)
    assert in_full == 1


@pytest.mark.parametrize("stock_search", [True, False])
def test_in_a_video_the_tuned_network_is_shown_the_walker_again_and_keeps_whoever_stands(stock_search):
    engine, scene, shown = Sees(1), Scene(), []
    run, engine.gives_hints = engine.run, True
    engine.run = lambda tiles, floor: run((shown.append(tile) or tile for tile in tiles), floor)
    tuned = TunedNetwork(engine, Tuning(network="n", enlargement=2, largest_px=30, stock_search=stock_search))
    for left in range(40, 200, 40):
        rgb = np.zeros((720, 1280, 3), np.uint8)
        rgb[100:112, left : left + 6] = rgb[600:612, 900:906] = TUNED
        shown.clear()
        (found,) = tuned.find(Sees(0), lambda some: [People.empty() for _ in some], [rgb], "auto", True, scene)
        assert sorted(found.xyxy[:, 0]) == pytest.approx([left, 900], abs=1)
    assert len(shown) == 1


@pytest.mark.parametrize(("shared", "kept"), [(0, 0.25), (4, 1)])
def test_beside_someone_near_many_unsure_boxes_count_only_if_the_base_network_sees_some(shared, kept):
    xyxy = np.array([(20 * index, 0, 20 * index + 6, 12) for index in range(9)] + [(0, 50, 60, 200)], np.float32)
    everyone = People(xyxy, np.array([0.4] * 8 + [0.8, 0.9], np.float32), np.zeros((10, 3), np.float16))
    tuned = TunedNetwork(Sees(1), Tuning(network="n", enlargement=2, largest_px=30))
    found = tuned._joined(everyone[np.array([*range(shared), 9])], everyone[:9], in_video=False)
    assert found.score[1:].tolist() == pytest.approx([0.8] + [0.4 * kept] * 8)
