from io import BytesIO

import numpy as np
import pytest

from tests.support.painted import painted_example
from tests.support.studied import design_of
from training.examples import TrainingError
from training.studies import cost
from training.studies.design import AUGMENTATIONS, Design, read_study
from training.studies.trial import share_of, shrunk
from training.trainer.recipe import load_recipe


def test_every_run_sees_the_same_samples_and_only_its_factors_differ():
    design = design_of({"batch": [16, 24], "accumulation": [1, 4], "pretrained": [False, True]}, epoch_samples=100)
    recipes = [trial.recipe.model_dump() for trial in design.trials]
    assert {each["steps"] * each["batch"] * each["accumulation"] for each in recipes} == {12 * 192}
    differing = {name for name in recipes[0] if len({each[name] for each in recipes}) > 1}
    assert differing == {"batch", "accumulation", "pretrained", "seed", "steps"}
    assert [each["seed"] for each in recipes] == [0] * 8 + [1] * 8 + [2] * 8
    assert (recipes[0]["minutes"], recipes[0]["fold_batch_norm"]) == (None, False)
    assert cost.stated(design)[0].startswith("24 runs: 2 batch x 2 accumulation x 2 pretrained x 3 seeds.")


def test_a_study_has_factors_that_a_recipe_lacks():
    factors = {
        "image_size": [640, 1280],
        "augmentation": [False, True],
        "shrink": ["none", 320],
        "data_share": [0.5, 1],
    }
    first, *_, last = design_of(factors).trials
    assert (first.recipe.frames, last.recipe.frames, first.recipe.batch) == (640, 1280, 4)
    assert not any(getattr(first.recipe, name) for name in AUGMENTATIONS)
    assert last.recipe.flip == 0.5
    assert [(each.treatment.shrink, each.treatment.data_share) for each in (first, last)] == [(None, 0.5), (320, 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "factors: Field required"),
        ("factors: {bach: [1, 2]}", "bach: no such option"),
        ("factors: {batch: [16]}", "at least 2 items"),
        ("factors: {batch: [16, 0]}", "batch: Input should be greater"),
        ("factors: {batch: [16, null]}", "needs a number for `batch`"),
        ("factors: {batch: [16, 16.0]}", "are the same training"),
        ("factors: {minutes: [1, 2]}", "equal work"),
        ("factors: {data_share: [0, 1]}", "data_share"),
        ("factors: {p2: [on, off]}\nfixed: {p2: on}", "set twice"),
        ("factors: {p2: [on, off]}\nseeds: 501", "1,002 runs"),
        ("factors: {p2: [on, off]}\ncollections: [Beach]", "either `collections`"),
    ],
)
def test_a_bad_study_is_refused_with_the_cause(text, cause):
    with pytest.raises(TrainingError, match=cause):
        _ = Design(read_study(BytesIO(f"dataset: set\n{text}".encode()), "mine.yaml"), load_recipe()).trials


def test_a_smaller_share_is_part_of_a_larger_one():
    examples = [painted_example(seed) for seed in range(8)]
    quarter, half, whole = (share_of(examples, share, seed=1) for share in (0.25, 0.5, 1))
    assert (len(quarter), len(half), whole) == (2, 4, examples)
    assert set(quarter) < set(half)


def test_shrinking_loses_detail_and_keeps_the_size_and_the_labels():
    example = painted_example(0)
    small = shrunk(example, 32)
    assert (small.pixels().shape, small.people is example.people) == (example.pixels().shape, True)
    assert np.diff(small.pixels()[..., 1].astype(int)).std() < np.diff(example.pixels()[..., 1].astype(int)).std() / 3
    assert shrunk(example, 128) is example
