"""Scores on the validation pictures: cheap ones while training, and the finished model's as detection gives them."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from detector.boxes import Floats, iou
from detector.detail import DEFAULT_DETAIL, FLOOR
from detector.finder import Finder
from detector.search.merging import merge, place
from detector.search.tiling import plan_whole
from models.engines.engine import TILE_MULTIPLE
from models.engines.gpu.opening import plain_engine
from models.networks.loading import load_network
from models.tuning import base_of, read_tuning
from models.weights import Weights
from training.evaluation import held_out
from training.evaluation.held_out import HeldOutCheck, HeldOutVerdict
from training.evaluation.matching import SAME_PERSON_IOU, match_picture
from training.evaluation.metrics import Scores, scores_of
from training.examples import Example, as_xyxy
from training.trainer.network import detecting_copy
from training.trainer.plan import TrainingPlan
from training.trainer.recipe import Recipe
from training.trainer.sampling.pictures import Pictures
from training.trainer.sampling.sampler import Sampler
from training.trainer.sampling.samples import Sample, window

WINDOW_SIDE = 384
UNCHANGED = Recipe(mosaic=0, flip=0, zoom=0, contrast=0, corrected=0)
LAST_SECONDS = 45
LONGEST_SIDE = 2048  # Of a picture in the last validation, so that no single one can outlast its time.


def draw_windows(
    examples: Sequence[Example], pictures: Pictures, plan: TrainingPlan, pixels: float, background: float = 0.2
) -> list[Sample]:
    """Fixed windows of about `pixels` in all. A share `background` of them lie anywhere, and the rest around people."""
    size_wh = plan.sample_wh if max(plan.sample_wh) > WINDOW_SIDE else (WINDOW_SIDE, WINDOW_SIDE)
    scale = plan.tuning.enlargement
    pixels = min(pixels, sum(math.prod(example.size_wh) for example in examples) * scale**2)
    count = math.ceil(pixels / math.prod(size_wh))
    recipe = UNCHANGED.but(background=background)
    return Sampler(examples, pictures, recipe, scale, size_wh).batch(0, count) if count else []


def score_windows(model: Any, windows: Sequence[Sample], device: str) -> Scores:
    engine = plain_engine(detecting_copy(model), device)
    matches = []
    for sample, boxes in zip(windows, engine.run((sample.rgb for sample in windows), FLOOR), strict=True):
        found = merge({1.0: place(boxes, plan_whole(sample.size_wh, 1), sample.size_wh)})
        matches.append(match_picture(found.xyxy, found.score, sample.people, sample.ignore))
    return scores_of(matches)


def score_model(
    weights: Weights, examples: Sequence[Example], pictures: Pictures, device: str, report: Callable[[], None]
) -> Scores:
    """In a random order, for as long as LAST_SECONDS allow. On PyTorch, as building an engine would take as long."""
    deadline = time.monotonic() + LAST_SECONDS
    finder = Finder(weights, opener=lambda one, _: plain_engine(load_network(one), device))
    random = np.random.default_rng(0)
    matches = []
    for example in (examples[index] for index in random.permutation(len(examples))):
        if time.monotonic() > deadline:
            break
        report()
        if (rgb := pictures(example)) is None:
            continue
        sample = Sample(rgb, example.people, example.ignore)
        if max(example.size_wh) > LONGEST_SIDE and not (finder.tuning and finder.tuning.frame_side):
            centre = random.choice(example.people)[:2].round() if len(example.people) else np.zeros(2)
            width, height = (min(side, LONGEST_SIDE) for side in example.size_wh)
            sample = window(example, rgb, centre, (width, height), 1)
        found = finder.find(sample.rgb, DEFAULT_DETAIL)
        matches.append(match_picture(found.xyxy, found.score, sample.people, sample.ignore))
    return scores_of(matches)


def check_on_verdicts(verdicts: Sequence[HeldOutVerdict], old: Weights, new: Weights, device: str) -> HeldOutCheck:
    """Whether `new` should take the place of `old`, by how they score these boxes."""
    pictures = Pictures()
    verdicts = [one for one in verdicts if pictures(one.example) is not None]
    is_person, tuning = np.array([one.is_person for one in verdicts], bool), read_tuning(new)
    scores = partial(_scores_at, verdicts, pictures, tuning.enlargement if tuning else 1, device)
    if read_tuning(old):
        return held_out.check(is_person, scores(base_of(old)), scores(new), scores(old))
    return held_out.check(is_person, np.array([one.score for one in verdicts]), scores(new))


def _scores_at(
    verdicts: Sequence[HeldOutVerdict], pictures: Pictures, scale: float, device: str, weights: Weights
) -> Floats:
    samples = []
    for example, xyxy, *_ in verdicts:
        side = TILE_MULTIPLE * max(4, math.ceil(2 * np.ptp(xyxy.reshape(2, 2), axis=0).max() * scale / TILE_MULTIPLE))
        alone = replace(example, people=xyxy[None], ignore=as_xyxy(), checked=None)
        if (rgb := pictures(example)) is not None:
            samples.append(window(alone, rgb, xyxy.reshape(2, 2).mean(axis=0), (side, side), scale))
    found = plain_engine(load_network(weights), device).run((sample.rgb for sample in samples), FLOOR)
    return np.array(
        [
            boxes.score[iou(boxes.xyxy, sample.people).max(axis=1, initial=0) >= SAME_PERSON_IOU].max(initial=0)
            for sample, boxes in zip(samples, found, strict=True)
        ]
    )
