import numpy as np
import pytest

from training.evaluation import bootstrap
from training.evaluation.bootstrap import Bootstrap
from training.evaluation.matching import AT_50, FALSE_ALARM, Assignment, Matches
from training.evaluation.metrics import Ranking
from training.examples import Example, as_xyxy

PEOPLE = 20


def example(capture, time_s=0, people=1):
    return Example("a.jpg", capture, time_s, (99, 99), None, as_xyxy([(0, 0, 4, 8)] * people))


def picture(random, recall):
    hits = random.binomial(PEOPLE, recall)
    person = np.array([*range(hits), *[FALSE_ALARM] * 4])
    return Matches(random.random(len(person)), np.zeros(len(person)), {AT_50: Assignment(person, PEOPLE)})


def test_captures_are_drawn_whole_where_enough_have_people():
    examples = [example(f"flight {number % 8}") for number in range(24)]
    groups = bootstrap.groups_of(examples)
    assert (groups.unit, groups.peopled, groups.of_picture.tolist()) == ("captures", 8, [*range(8)] * 3)
    assert bootstrap.groups_of([*examples[:7], example("empty", people=0)]).unit == "blocks"


def test_few_captures_are_cut_into_unbroken_blocks():
    examples = [example("gate", -number) for number in range(27)] + [example("yard", number) for number in range(3)]
    groups = bootstrap.groups_of(examples)
    assert (groups.unit, groups.peopled) == ("blocks", 10)
    assert groups.of_picture.tolist() == np.repeat([8, 7, 6, 5, 4, 3, 2, 1, 0, 9], 3).tolist()


def test_too_few_pictures_get_no_interval():
    pictures = [picture(np.random.default_rng(0), 0.5)] * 4
    assert Bootstrap([example("a")] * 4, {"a": pictures}).interval("a") is None
    assert Bootstrap([], {"a": []}).interval("a") is None


def test_a_draw_scores_as_the_pictures_repeated_would():
    random = np.random.default_rng(0)
    pictures = [picture(random, recall) for recall in (0.2, 0.5, 0.9)]
    repeated = Ranking([pictures[0], *[pictures[2]] * 3], AT_50).precisions()
    assert Ranking(pictures, AT_50).precisions(np.array([1, 0, 3])) == pytest.approx(repeated)


def intervals(gain, trials):
    """Of one model less another, on 10 captures that each suit one of them by chance."""
    random = np.random.default_rng(1)
    examples = [example(str(capture)) for capture in range(10) for _ in range(4)]
    for _ in range(trials):
        recalls = random.uniform(0.3, 0.6, 10) + random.uniform(-0.15, 0.15, (2, 10)) + [[gain], [0]]
        models = [[picture(random, recall) for recall in np.repeat(own, 4)] for own in recalls]
        yield Bootstrap(examples, dict(zip("ab", models, strict=True)), draws=150).interval("a", "b")


def test_equal_models_are_told_apart_about_one_time_in_twenty_and_a_real_gain_nearly_always():
    assert 1 <= sum(not low <= 0 <= high for low, high in intervals(0, 100)) <= 10
    assert sum(low > 0 for low, _ in intervals(0.2, 10)) >= 9
