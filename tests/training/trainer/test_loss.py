import math

import numpy as np
import pytest
import torch
from torch import nn

from training.examples import as_xyxy
from training.trainer.losses import overlap
from training.trainer.losses.assigner import assign, candidates
from training.trainer.losses.yolo_loss import LevelOutput, loss
from training.trainer.recipe import Recipe
from training.trainer.sampling.samples import Sample

# They share 2x2 of a union of 16 + 12 - 4. Their centres are (1, 3) apart, in a hull of 4x8.
SQUARE, TALL = torch.tensor([[0.0, 0, 4, 4]]), torch.tensor([[2.0, 2, 4, 8]])
IOU, APART = 4 / 24, (1 + 9) / (16 + 64)


def test_ciou_by_hand():
    shape = 4 / math.pi**2 * (math.atan(2 / 6) - math.atan(1)) ** 2
    assert overlap.ciou(SQUARE, TALL).item() == pytest.approx(IOU - APART - shape**2 / (1 - IOU + shape), abs=1e-6)


def test_eiou_by_hand():
    assert overlap.eiou(SQUARE, TALL).item() == pytest.approx(IOU - APART - 2**2 / 4**2 - 2**2 / 8**2, abs=1e-6)


def test_wasserstein_by_hand():
    assert overlap.wasserstein(SQUARE, TALL).item() == pytest.approx(math.exp(-math.sqrt(1 + 9 + 1 + 1) / 12.8))


@pytest.mark.parametrize("measure", [overlap.iou, overlap.ciou, overlap.eiou, overlap.wasserstein])
def test_a_box_is_wholly_like_itself(measure):
    assert measure(TALL, TALL).item() == pytest.approx(1)


def wanted_scores(xyxy, wasserstein):
    people = torch.tensor(xyxy, dtype=torch.float32)
    pairs = candidates(people, torch.zeros(len(people), dtype=torch.long), (16, 16), 8, 16, finest=True)
    found = people[pairs.person] + 2
    rows, wanted = assign(pairs, found, torch.full((len(found),), 0.5), people, wasserstein)
    return pairs.person[rows], pairs.cell[rows], wanted


def test_someone_between_cell_centres_is_taught_and_wasserstein_asks_for_a_higher_score():
    by_iou, by_wasserstein = (wanted_scores([(5, 5, 9, 11)], flag)[2] for flag in (False, True))
    assert len(by_iou) == 1
    assert by_iou < 0.25 and by_wasserstein > 0.75


def test_wasserstein_leaves_larger_people_alone():
    assert torch.equal(*(wanted_scores([(8, 8, 28, 48)], flag)[2] for flag in (False, True)))


def test_a_cell_learns_one_person_and_a_person_at_most_ten_cells():
    person, cell, _ = wanted_scores([(0, 0, 40, 60), (8, 0, 50, 60)], wasserstein=False)
    assert len(cell.unique()) == len(cell)
    assert 0 < person.bincount().min() <= person.bincount().max() <= 10


@pytest.mark.parametrize("people", [[], [(34, 34, 46, 62)]])
def test_ignore_regions_give_no_loss(people):
    logits = torch.zeros(1, 8, 8, requires_grad=True)
    level = LevelOutput(logits, torch.ones(1, 4, 8, 8), nn.Conv2d(4, 64, 1), 8)
    sample = Sample(np.zeros((64, 64, 3), np.uint8), as_xyxy(people), as_xyxy([(0, 0, 16, 24)]))
    loss([level], [sample], Recipe()).backward()
    assert not logits.grad[0, :3, :2].any()
    assert logits.grad.count_nonzero() == 64 - 6
