"""Real weights, trained for a few steps on made-up people."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from PIL import Image
from ultralytics.nn.modules import CBAM
from ultralytics.utils import ASSETS

from detector.finder import Finder
from models.networks.checkpoint import load_checkpoint
from models.networks.optimized import new_upscaler, optimize, upscaler_of
from models.tuning import base_of, read_tuning
from models.weights import fetch
from tests.support.painted import painted_example
from training.examples import TrainingError
from training.trainer import loop, run, upscaler, validation
from training.trainer.recipe import load_recipe
from training.trainer.run import train
from training.trainer.sampling.pictures import Pictures
from training.trainer.sampling.sampler import Sampler
from training.trainer.speed import keep_channels_last

EXAMPLES = [painted_example(seed) for seed in range(6)]
SHORT = load_recipe().but(crop=96, batch=4, steps=3, checks=1, enlargement=2)


@pytest.fixture(scope="module")
def stock(weights_folder):
    return fetch(str(weights_folder / "yolo11n.pt"))


def trained(folder, start, recipe=SHORT, examples=EXAMPLES, val=(), minutes=None, report=lambda progress: None):
    outcome = train(examples, val, recipe, start, folder / "site.pt", folder / "state", minutes, report)
    return fetch(str(folder / "site.pt")), outcome


def same_weights(first, second):
    one, other = (load_checkpoint(weights).state_dict() for weights in (first, second))
    return one.keys() == other.keys() and all(torch.equal(one[key], other[key]) for key in one)


@pytest.fixture(scope="module")
def first_round(stock, tmp_path_factory):
    reports = []
    recipe = SHORT.but(steps=60, checks=2)
    return *trained(
        tmp_path_factory.mktemp("first"), stock, recipe, val=[painted_example(9)], report=reports.append
    ), reports


@pytest.mark.slow
def test_training_starts_from_a_file_whose_layers_lack_their_sizes(weights_folder, tmp_path):
    pose = fetch(str(weights_folder / "yolo11n-pose.pt"))
    assert trained(tmp_path, pose, SHORT.but(steps=1))[1].steps == 1


def test_it_learns_and_says_how(first_round):
    weights, outcome, reports = first_round
    assert outcome.scores.ap50 > 0.7
    assert outcome.loss[-1][1] < outcome.loss[0][1] / 2
    assert (outcome.steps, len(outcome.ap50), outcome.enlargement, outcome.mean_iou) == (60, 2, 2, 1)
    assert [one.share for one in reports] == sorted(one.share for one in reports)
    assert json.dumps([asdict(outcome), asdict(reports[-1])])
    assert (read_tuning(weights).network, read_tuning(weights).stock_search) == ("yolo11n-optimized", True)


def test_the_file_alone_still_finds_ordinary_people(first_round, stock, monkeypatch):
    monkeypatch.setenv("TINYSPOT_ENGINE", "pytorch")
    bus = np.asarray(Image.open(ASSETS / "bus.jpg").resize((240, 320)))
    finder = Finder(first_round[0])
    before, after = Finder(stock).find(bus, "auto"), finder.find(bus, "auto")
    (in_video,) = finder.find_in_video([bus], "native")
    assert (before.score > 0.5).sum() >= 3 <= (in_video.score > 0.5).sum()
    np.testing.assert_allclose(after[after.score > 0.5].xyxy, before[before.score > 0.5].xyxy, atol=1)
    assert after.features.shape[1] == in_video.features.shape[1]


def test_a_second_round_keeps_the_modules_and_the_base(first_round, stock, tmp_path):
    weights, outcome = trained(tmp_path, first_round[0], SHORT.but(attention="none", p2=False, optimizer="sgd"))
    model = load_checkpoint(weights)
    assert (sum(isinstance(layer, CBAM) for layer in model.model), model.stride.tolist()) == (4, [4, 8])
    assert outcome.loss[0][1] < first_round[1].loss[0][1] / 2
    assert same_weights(base_of(weights), base_of(first_round[0]))


@pytest.mark.parametrize(("lean_ap50", "base_ap50", "is_lean"), [(0.5, 0.1, True), (0.4, 0.45, False)])
def test_held_out_results_choose_the_lean_network_and_the_search(
    stock, tmp_path, monkeypatch, lean_ap50, base_ap50, is_lean
):
    by_levels = {1: lean_ap50, 2: 0.5, 3: base_ap50}
    monkeypatch.setattr(
        validation, "score_windows", lambda model, *_: validation.Scores(ap50=by_levels[len(model.stride)])
    )
    monkeypatch.setattr(validation, "LAST_SECONDS", -1)
    reports = []
    weights, outcome = trained(tmp_path, stock, SHORT.but(steps=1), val=EXAMPLES * 4, report=reports.append)
    assert outcome.trials == {"lean": lean_ap50, "whole": 0.5, "base": base_ap50}
    tuning = read_tuning(weights)
    assert (outcome.is_lean, tuning.network == "yolo11n-lean", not tuning.stock_search) == (is_lean,) * 3
    assert [one.share for one in reports] == sorted(one.share for one in reports)


def test_a_lean_network_learns_and_can_be_trained_again(stock, tmp_path):
    recipe = SHORT.but(steps=60, lean=True, stock_search=False)
    weights, outcome = trained(tmp_path, stock, recipe, val=[painted_example(9)])
    assert outcome.is_lean and outcome.scores.ap50 > 0.7
    assert trained(tmp_path / "again", weights, SHORT.but(steps=1))[1].is_lean


@pytest.mark.slow
def test_a_resumed_training_ends_as_an_unbroken_one(stock, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    monkeypatch.setattr(upscaler, "STEPS", 3)
    monkeypatch.setattr(run, "REPORT_EVERY_S", 0)
    monkeypatch.setenv("TINYSPOT_ENGINE", "pytorch")  # A GPU's sums come in no fixed order.
    recipe = load_recipe("full").but(crop=96, batch=2, accumulation=2, steps=3)

    def stop(progress):
        if progress.share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "broken", stock, recipe, report=stop)
    assert not (tmp_path / "broken" / "site.pt").exists()
    reports = []
    resumed, outcome = trained(tmp_path / "broken", stock, recipe, report=reports.append)
    assert [len(one.loss) for one in reports if one.note == "Training"] == [3]
    assert upscaler_of(load_checkpoint(resumed)) and outcome.upscaler_psnr
    assert same_weights(resumed, trained(tmp_path / "whole", stock, recipe)[0])


def test_the_clock_ends_it_and_blurred_pictures_are_listed(stock, tmp_path):
    flat = replace(painted_example(7), pixels=lambda: np.full((96, 128, 3), 90, np.uint8))
    recipe = SHORT.but(steps=None, least_sharpness=5, pretrained=False)
    _, outcome = trained(tmp_path, stock, recipe, [*EXAMPLES, flat], minutes=1e-6)
    assert (outcome.steps, outcome.blurred, outcome.stopped_early) == (1, ["7.png"], False)


def test_it_stops_once_ap_no_longer_rises(stock, tmp_path, monkeypatch):
    values = iter([0.2, 0.5, 0.4, 0.3])
    monkeypatch.setattr(validation, "score_windows", lambda *_: validation.Scores(ap50=next(values)))
    monkeypatch.setattr(validation, "LAST_SECONDS", -1)
    _, outcome = trained(tmp_path, stock, SHORT.but(steps=8, checks=8, patience=2), val=EXAMPLES)
    assert (outcome.steps, outcome.stopped_early) == (4, True)


def test_a_place_that_cannot_be_written_is_refused_before_training(stock, tmp_path):
    (tmp_path / "site.pt").mkdir()
    with pytest.raises(TrainingError, match="cannot be written"):
        trained(tmp_path, stock, report=lambda progress: pytest.fail("it began"))


@pytest.mark.parametrize("attention", ["cbam", "se"])
def test_the_fast_gates_compute_what_the_stock_ones_do(stock, attention):
    model = optimize(load_checkpoint(stock), "stock", attention).requires_grad_(False)
    gate, features = model.model[11], torch.randn(2, 64, 5, 7)
    for parameter in gate.parameters():
        parameter.normal_(std=0.3)
    expected = gate(features)
    keep_channels_last(model)
    torch.testing.assert_close(gate(features), expected)


@pytest.mark.slow
def test_the_upscaler_beats_bicubic(monkeypatch):
    monkeypatch.setattr(upscaler, "STEPS", 100)
    torch.manual_seed(0)
    sampler, network = Sampler(EXAMPLES, Pictures(), validation.UNCHANGED, 1, (32, 32)), new_upscaler()
    upscaler.train_upscaler(network, lambda step: sampler.batch(step, 4), lambda: 0)
    psnr = upscaler.compare_with_bicubic(network, sampler.batch(1000, 32))
    assert psnr["learned"] > psnr["bicubic"] + 0.2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no NVIDIA card")
def test_it_trains_on_cuda_with_a_batch_that_fits(stock, tmp_path):
    _, outcome = trained(tmp_path, stock, SHORT.but(steps=60, batch=None), val=[painted_example(9)])
    assert (outcome.device, outcome.batch) == ("cuda", 32) and outcome.scores.ap50 > 0.7
