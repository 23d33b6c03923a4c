"""What follows from the recipe, the data and the machine: the scale, the size of a sample, the batch and the steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.engines.engine import TILE_MULTIPLE
from models.tuning import Tuning
from training.examples import Example, TrainingError
from training.trainer.clusters import choose_enlargement, cluster_sizes
from training.trainer.outcome import Cluster
from training.trainer.recipe import Recipe

PLAIN_ENLARGEMENT = 2.0  # Without k-means.
WIDEST_CROP = 640
BOX_ERROR = 0.1  # The largest people whom it learned must still count when their boxes come out a little large.
BATCHES = (32, 24, 16)
BYTES_A_PIXEL = 60  # Of activations, for each channel of the first layer.


@dataclass(frozen=True)
class TrainingPlan:
    """`scale` is from the picture's pixels to the network's: for whole frames, the typical one."""

    tuning: Tuning
    scale: float
    sample_wh: tuple[int, int]
    samples_an_epoch: int
    clusters: list[Cluster]
    mean_iou: float


def make_plan(examples: Sequence[Example], recipe: Recipe, network: str) -> TrainingPlan:
    boxes = np.concatenate([np.zeros((0, 4)), *(example.people for example in examples)])
    sizes = boxes[:, 2:] - boxes[:, :2]
    if not len(sizes := sizes[(sizes > 0).all(axis=1)]):
        raise TrainingError("There is nobody to learn from: no training picture has a labelled person.")
    clusters, mean_iou = cluster_sizes(sizes)
    most, nearly_all = np.quantile(sizes.max(axis=1), [0.9, 0.99])
    largest = float(nearly_all) * (1 + max(recipe.zoom, BOX_ERROR))
    frames_wh = np.array([example.size_wh for example in examples])
    if recipe.frames != "crops":
        scales = recipe.frames / frames_wh.max(axis=1, keepdims=True)
        width, height = map(_padded, (frames_wh * scales).round().max(axis=0))
        tuning = Tuning(network=network, enlargement=1, frame_side=recipe.frames, largest_px=largest)
        return TrainingPlan(tuning, float(np.median(scales)), (width, height), len(examples), clusters, mean_iou)
    scale = recipe.enlargement or (choose_enlargement(clusters) if recipe.kmeans else PLAIN_ENLARGEMENT)
    side = max(recipe.crop, min(_padded(1.5 * most * scale), WIDEST_CROP))
    largest = min(largest, 0.8 * side / scale)
    tuning = Tuning(network=network, enlargement=scale, largest_px=largest, blend_scores=recipe.blend_scores)
    to_cover = math.ceil(frames_wh.prod(axis=1).sum() * (scale / side) ** 2)
    return TrainingPlan(tuning, scale, (side, side), to_cover, clusters, mean_iou)


def _padded(length: float) -> int:
    return math.ceil(length / TILE_MULTIPLE) * TILE_MULTIPLE


def fit_batch(sample_wh: tuple[int, int], first_channels: int, free_bytes: int) -> tuple[int, int]:
    """The batch, and how many of its samples go through the network at once. The gradients of the parts add up."""
    a_sample = math.prod(sample_wh) * first_channels * BYTES_A_PIXEL
    for at_once in (*BATCHES, 8, 4, 2, 1):
        if at_once * a_sample <= 0.8 * free_bytes:
            return max(at_once, BATCHES[-1]), at_once
    raise TrainingError(
        f"One sample needs about {a_sample / 1e9:.1f} GB, and {free_bytes / 1e9:.1f} GB are free. "
        "Close other programs, or lower `crop` or `frames` in the recipe."
    )


def rate_at(progress: float, recipe: Recipe, batch: int) -> float:
    """The learning rate: up from a thousandth of its peak, then down a cosine to a hundredth. `progress` is 0 to 1."""
    peak = recipe.base_rate * batch * recipe.accumulation / 16
    if progress < recipe.warmup:
        return peak * (0.001 + 0.999 * progress / recipe.warmup)
    return peak * (0.01 + 0.99 * (1 + math.cos(math.pi * (progress - recipe.warmup) / (1 - recipe.warmup))) / 2)
