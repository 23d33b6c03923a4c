import numpy as np
import pytest
import torch
from torchvision.ops import nms

from detector.people import People
from detector.search.merging import group, merge, place
from detector.search.tiling import Tile
from models.engines.engine import TileBoxes


def people(*rows):
    table = np.array(rows, np.float32).reshape(-1, 5)
    return People(table[:, :4], table[:, 4], np.zeros((len(table), 3), np.float16))


def test_nothing_merges_to_nothing_with_the_same_features():
    assert merge({1: people(), 2: people()}).features.shape == (0, 7)
    assert merge({1: people([0, 0, 9, 9, 0.5])}).features.shape == (1, 7)


def test_grouping_equals_torchvision_nms():
    random = np.random.default_rng(0)
    corner = random.uniform(0, 600, (8000, 2))
    xyxy = np.hstack([corner, corner + np.exp(random.uniform(1, 5, (8000, 2)))]).astype(np.float32)
    score = random.permutation(8000).astype(np.float32)
    expected = nms(torch.from_numpy(xyxy), torch.from_numpy(score), 0.5).tolist()
    assert len(expected) < 7500
    assert set(group(xyxy, score).tolist()) == set(expected)


def test_boxes_are_dropped_at_seams_and_clipped_at_the_pictures_edge():
    found = people([-4, 20, 20, 60, 0.9], [180, 20, 200, 60, 0.8], [60, 0, 80, 30, 0.7], [60, 204, 80, 220, 0.6])
    boxes = TileBoxes(found.xyxy, found.score, found.features.astype(np.float32))
    placed = place(boxes, Tile((0, 50, 100, 150), (200, 200)), (300, 150))
    assert placed.xyxy.tolist() == [[0, 60, 10, 80]]


def test_one_person_in_two_passes_is_one_box_and_neighbours_stay_apart():
    merged = merge({1: people([10, 10, 30, 60, 0.6]), 2: people([12, 10, 32, 60, 0.6], [26, 10, 46, 60, 0.5])})
    np.testing.assert_allclose(merged.xyxy, [[11, 10, 31, 60], [26, 10, 46, 60]])


def test_a_person_whom_one_pass_barely_sees_is_kept():
    assert merge({1: people(), 2: people([10, 10, 30, 60, 0.011])}).score == pytest.approx([0.01])


def test_pieces_of_a_large_person_sink_but_a_child_in_front_does_not():
    adult, legs, child = [100, 100, 250, 500, 0.9], [110, 410, 150, 490, 0.7], [180, 410, 220, 490, 0.7]
    merged = merge({1: people(adult, child), 2: people(legs, child)})
    assert merged.xyxy[:, 0].tolist() == pytest.approx([100, 180, 110])
    assert merged.score[1] > 0.6 and merged.score[2] < 0.1
