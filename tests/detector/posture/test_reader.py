from pathlib import Path

import numpy as np
import pytest

from detector.photos import read_photo
from detector.posture.reader import PostureReader
from detector.posture.rules import HIPS, SHOULDERS
from models.weights import Weights, find

UNKNOWN = ("unknown", "unknown")
# Two men side by side in Ultralytics' bus.jpg.
LEFT_MAN, RIGHT_MAN = [50, 398, 246, 903], [222, 406, 345, 860]


@pytest.fixture(scope="module")
def reader(weights_folder):
    return PostureReader(find(str(weights_folder / "yolo11n-pose.pt")))


@pytest.fixture(scope="module")
def street():
    from ultralytics.utils import ASSETS

    return read_photo(ASSETS / "bus.jpg").rgb


def test_small_empty_and_outside_boxes_never_load_the_network(street):
    reader = PostureReader(Weights("absent", Path("absent.pt"), "0"))
    assert reader.read(street, np.zeros((0, 4))) == []
    boxes = np.array([[10, 10, 22, 40], [50, 50, 50, 400], [900, 0, 1200, 500]], np.float32)
    assert reader.read(street, boxes) == [UNKNOWN] * 3


def test_answers_keep_the_order_of_the_boxes(reader, street):
    boxes = np.array([[0, 0, 9, 20], RIGHT_MAN, [300, 900, 500, 1080]] * 35, np.float32)
    assert reader.read(street, boxes) == [UNKNOWN, ("standing", "front"), UNKNOWN] * 35


def test_each_box_gets_its_own_skeleton(reader, street):
    boxes = np.array([LEFT_MAN, RIGHT_MAN], np.float32)
    for box, skeleton in zip(boxes, reader.skeletons(street, boxes), strict=True):
        torso = skeleton[SHOULDERS + HIPS, :2]
        assert ((box[:2] < torso) & (torso < box[2:])).all()


def test_a_box_beside_someone_does_not_borrow_their_skeleton(reader, street):
    assert reader.read(street, np.array([[340, 406, 460, 860]], np.float32)) == [UNKNOWN]


@pytest.mark.parametrize("turns", [1, 3])
def test_someone_across_the_picture_is_lying(reader, street, turns):
    rgb = np.rot90(street[406:860, 222:345], turns)
    assert reader.read(rgb, np.array([[-3, -3, 460, 130]], np.float32)) == [("lying", "front")]


def test_a_person_of_75_pixels(reader, street):
    small = street.reshape(180, 6, 135, 6, 3).mean(axis=(1, 3)).astype(np.uint8)
    assert reader.read(small, np.array([RIGHT_MAN]) / 6)[0][0] == "standing"


def test_a_catcher_squats_side_on(reader, shared):
    rgb = read_photo(shared / "data/coco-people/test/images/000000010764.jpg").rgb
    assert reader.read(rgb, np.array([[219, 81, 484, 396]], np.float32)) == [("squatting", "side")]
