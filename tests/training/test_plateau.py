import numpy as np
import pytest

from training.plateau import Plateau, binary_segmentation, find_plateau, has_levelled, optimal_partition


def curve(knee, draw=0, epochs=40, noise=0.01):
    return 0.6 * np.minimum(np.arange(1, epochs + 1) / knee, 1) + np.random.default_rng(draw).normal(0, noise, epochs)


@pytest.mark.parametrize("knee", [8, 15, 25])
def test_each_method_recovers_a_planted_plateau(knee):
    found = find_plateau(curve(knee))
    assert abs(found.segmented - knee) <= 1
    assert found.interval[0] <= knee <= found.interval[1] <= knee + 2
    # A change of mean is seen a little early, when the rest of the rise is lost in the noise.
    assert knee - 3 <= found.pelt <= knee + 1
    assert knee - 3 <= found.binary <= knee + 1


def test_the_interval_holds_the_planted_epoch_about_as_often_as_it_says():
    intervals = [find_plateau(curve(12, draw, 30, noise=0.04)).interval for draw in range(40)]
    assert np.mean([low <= 12 <= high for low, high in intervals]) >= 0.85
    assert np.mean([high - low for low, high in intervals]) < 4


@pytest.mark.parametrize(
    "values",
    [[], [0.1, 0.5, 0.5], [0] * 20, curve(40, noise=0.002), curve(1), 0.7 - curve(10)],
    ids=["empty", "short", "never learns", "still rising", "only noise", "falling"],
)
def test_no_plateau_is_found_where_there_is_none(values):
    assert find_plateau(values) == Plateau()
    assert not has_levelled(values)


@pytest.mark.parametrize("draw", range(5))
def test_training_would_stop_after_the_plateau_and_never_before(draw):
    values = curve(15, draw, noise=0.02)
    assert 15 < next(count for count in range(41) if has_levelled(values[:count])) <= 25


@pytest.mark.parametrize("search", [optimal_partition, binary_segmentation])
def test_each_search_finds_planted_steps_and_no_others(search):
    steps = np.repeat([0.1, 0.5, 0.3], [5, 9, 6]) + np.random.default_rng(0).normal(0, 0.01, 20)
    assert search(steps, 0.01) == [5, 14, 20]
    assert search(steps, 10) == [20]
