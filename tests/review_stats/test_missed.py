import numpy as np
import pytest

from review_stats import missed

NO_BOXES = np.zeros(0, int), np.zeros((0, 2)), np.zeros(0)


def test_the_cells_cover_each_picture_once():
    sizes_wh = [(1001, 333), (40, 30)]
    drawn = missed.draw_cells(sizes_wh, *NO_BOXES, np.random.default_rng(0))
    assert len(drawn) == missed.count_cells(sizes_wh)
    seen = [np.zeros((height, width), int) for width, height in sizes_wh]
    for frame, (left, top, right, bottom), *_ in drawn:
        seen[frame][top:bottom, left:right] += 1
    assert all((picture == 1).all() for picture in seen)
    assert missed.estimate([2] * len(drawn), [cell.weight for cell in drawn], drawn[-1].reach) == missed.Missed(0, 0, 0)


def test_finding_nobody_does_not_prove_that_nobody_is_missed():
    said = missed.estimate([0] * 20, [1] * 20, 0.02)
    assert (said.estimate, said.low) == (0, 0)
    assert said.high > 3 * 50


@pytest.mark.parametrize("boxes_are_near_people", [True, False])
def test_the_estimate_is_unbiased_and_the_interval_holds_where_people_cluster(boxes_are_near_people):
    rng = np.random.default_rng(1)
    people = rng.geometric(0.2, 500) * (rng.random(500) < 0.2)
    frames = np.repeat(np.arange(500), people if boxes_are_near_people else rng.permutation(people))
    ratios, held, placed = [], [], (np.full((len(frames), 2), 50), np.ones(len(frames)))
    for _ in range(150):
        drawn = missed.draw_cells([missed.CELL_WH] * 500, frames, *placed, rng)[:40]
        found = [people[cell.frame] for cell in drawn]
        said, truth = (
            missed.estimate(found, [cell.weight for cell in drawn], drawn[-1].reach),
            people.sum() - sum(found),
        )
        ratios.append(said.estimate / truth)
        held.append(said.low <= truth <= said.high)
    assert np.mean(ratios) == pytest.approx(1, abs=0.12)
    assert np.mean(held) >= 0.85
