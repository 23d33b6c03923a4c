from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from models.weights import fetch
from tests.support.painted import painted_example
from training.trainer import feeding, fitter
from training.trainer.network import starting_networks
from training.trainer.recipe import Recipe
from training.trainer.sampling.pictures import Pictures
from training.trainer.sampling.sampler import Sampler


def sampler(can_be_sent=True):
    examples = [painted_example(index) for index in range(3)]
    examples = [
        replace(one, pixels=partial(np.array, one.pixels()) if can_be_sent else lambda one=one: one.pixels())
        for one in examples
    ]
    examples[0] = replace(examples[0], pixels=Path("missing.jpg").read_bytes)
    return Sampler(examples, Pictures(), Recipe(), 2, (96, 96))


@pytest.mark.filterwarnings("ignore:Got pickle error")
@pytest.mark.parametrize("can_be_sent", [True, False])
def test_batches_drawn_ahead_are_the_samplers_own(can_be_sent):
    own = sampler(can_be_sent)
    with closing(feeding.batches(own, 5, 4, processes=1)) as coming:
        drawn = list(islice(coming, 3))
    assert len(own.pictures.unreadable) == 1
    for number, batch in enumerate(drawn, 5):
        assert isinstance(batch, feeding.Batch) == can_be_sent
        expected = own.batch(number, 4)
        np.testing.assert_equal(list(batch), expected)
        tiles = torch.cat([feeding.tiles_of(part, "cpu") for part in feeding.parts_of(batch, 3)])
        assert tiles.equal(feeding.tiles_of(expected, "cpu"))


def test_a_batch_that_does_not_fit_is_learned_in_parts(weights_folder, monkeypatch):
    tried, loss, recipe = [], fitter.yolo_loss, Recipe(fold_batch_norm=True, keep_base=False, p2=False)

    def small_card(model, samples, recipe):
        tried.append(len(samples))
        if len(tried) in (1, 3):  # The second time, half of the gradients are in already.
            raise torch.OutOfMemoryError
        return loss(model, samples, recipe)

    def step(at_once):
        own = fitter.Fitter(
            starting_networks(fetch(str(weights_folder / "yolo11n.pt")), recipe)[0], recipe.but(optimizer="sgd"), "cpu"
        )
        own.at_once = at_once
        return own.step([sampler().batch(0, 4)], 0.01, 0), own.model.model[0].conv.bias

    expected = step(1)
    monkeypatch.setattr(fitter, "yolo_loss", small_card)
    torch.testing.assert_close(step(4), expected)
    assert tried == [4, 2, 2, 1, 1, 1, 1]
