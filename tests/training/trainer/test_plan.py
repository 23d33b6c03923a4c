import numpy as np
import pytest

from tests.support.painted import painted_example
from training.examples import TrainingError
from training.trainer.clusters import choose_enlargement, cluster_sizes, level_prior
from training.trainer.outcome import Cluster
from training.trainer.plan import fit_batch, make_plan, rate_at
from training.trainer.recipe import Recipe


def test_clusters_are_found_by_iou_not_by_pixels():
    sizes = np.array([(2, 4)] * 30 + [(5, 10)] * 30 + [(100, 200), (110, 220), (120, 240)] * 10, float)
    clusters, mean_iou = cluster_sizes(sizes, 3)
    assert [(one.width, one.height) for one in clusters] == [(2, 4), (5, 10), (110, 220)]
    assert mean_iou == pytest.approx((7 + (100 / 110) ** 2 + (110 / 120) ** 2) / 9)


def test_one_box_is_one_cluster():
    assert cluster_sizes(np.array([(3.0, 7.0)])) == ([Cluster(3, 7, 1)], 1)


def test_smaller_people_are_enlarged_more_and_nobody_is_shrunk():
    scales = [choose_enlargement([Cluster(height / 2, height, 1)]) for height in (2, 8, 12, 20, 400)]
    assert scales == sorted(scales, reverse=True)
    assert (scales[0], scales[-1]) == (4, 1)


def test_each_level_expects_the_cluster_that_suits_it():
    clusters = [Cluster(4, 8, 0.5), Cluster(20, 64, 0.5)]
    assert level_prior(clusters, 2, 4) == pytest.approx((2, 4), abs=0.01)
    assert level_prior(clusters, 2, 32) == pytest.approx((1.25, 4), abs=0.01)


@pytest.mark.parametrize("side", [640, 960, 1280])
def test_whole_frames_keep_their_shape(side):
    plan = make_plan([painted_example(0, size_wh=(200, 80))], Recipe(frames=side), "n")
    assert (plan.sample_wh, plan.tuning.scale((200, 80))) == ((side, side * 2 // 5), side / 200)


def test_with_nobody_labelled_there_is_no_plan():
    with pytest.raises(TrainingError, match="nobody to learn from"):
        make_plan([painted_example(0, count=0)], Recipe(), "n")


def test_the_batch_fits_the_memory():
    fitted = [fit_batch((640, 640), 16, gigabytes * 10**9) for gigabytes in (80, 12, 8, 6, 2, 1)]
    assert fitted == [(32, 32), (24, 24), (16, 16), (16, 8), (16, 4), (16, 2)]
    with pytest.raises(TrainingError, match="lower `crop`"):
        fit_batch((640, 640), 16, 10**8)


def test_the_rate_scales_with_the_batch_warms_up_and_follows_a_cosine():
    recipe = Recipe(base_rate=0.001, accumulation=2, warmup=0.2)
    rates = [rate_at(progress, recipe, 32) for progress in (0, 0.2, 0.6, 1)]
    assert rates == pytest.approx([0.004 / 1000, 0.004, 0.004 * 0.505, 0.004 / 100])
