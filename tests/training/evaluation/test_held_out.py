import numpy as np

from training.evaluation.held_out import check

IS_PERSON = np.arange(60) < 40


def test_nothing_held_out_shows_nothing():
    assert not check(np.zeros(0, bool), np.zeros(0), np.zeros(0)).is_better


def test_scores_that_tell_people_from_mistakes_are_better():
    old, new = np.where(IS_PERSON, 0.3, 0.2), np.where(IS_PERSON, 0.7, 0.2)
    assert check(IS_PERSON, old, new).is_better
    assert not check(IS_PERSON, new, old).is_better
    assert not check(IS_PERSON, new, new).is_better


def test_raising_every_score_is_not():
    old = np.where(IS_PERSON, 0.3, 0.2)
    result = check(IS_PERSON, old, np.full(60, 0.67))
    assert result.new_error < result.old_error
    assert not result.is_better


def test_scores_that_have_nothing_to_do_with_the_verdicts_seldom_pass():
    random = np.random.default_rng(0)
    passed = [
        check(IS_PERSON, random.uniform(0.1, 0.4, 60), random.uniform(0.4, 0.8, 60)).is_better for _ in range(200)
    ]
    assert np.mean(passed) < 0.15


def test_a_later_round_may_equal_the_last_but_not_fall_clearly_behind():
    stock, last = np.where(IS_PERSON, 0.3, 0.2), np.where(IS_PERSON, 0.8, 0.2)
    assert check(IS_PERSON, stock, last + np.resize([0.1, -0.1, 0], 60) / 4, last).is_better
    assert not check(IS_PERSON, stock, np.where(IS_PERSON, 0.5, 0.2), last).is_better
