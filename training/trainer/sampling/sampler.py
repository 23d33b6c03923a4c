"""Which places the network is shown, and how they are changed. A batch depends on the seed and its number alone."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.examples import Example, TrainingError
from training.trainer.recipe import Recipe
from training.trainer.sampling import augment
from training.trainer.sampling.pictures import Pictures, shards
from training.trainer.sampling.samples import Sample, window

# Decoding a pixel costs a small part of what training on one does, so this keeps it to a tenth of the time or so.
DECODED_FOR_EACH_SHOWN = 3


class Sampler:
    def __init__(
        self, examples: Sequence[Example], pictures: Pictures, recipe: Recipe, scale: float, size_wh: tuple[int, int]
    ) -> None:
        self.pictures, self._recipe, self._scale, self._size_wh = pictures, recipe, scale, size_wh
        self._shards = [_Shard(part, recipe) for part in shards(examples, recipe.seed)]
        pixels = sum(math.prod(example.size_wh) for example in examples) / len(self._shards)
        self._samples_a_shard = math.ceil(pixels / math.prod(size_wh) / DECODED_FOR_EACH_SHOWN)
        self.examples = examples

    def batch(self, number: int, size: int) -> list[Sample]:
        random = np.random.default_rng([self._recipe.seed, number])
        shard = self._shards[number * size // self._samples_a_shard % len(self._shards)]
        return [self._sample(partial(self._draw, shard, random), random) for _ in range(size)]

    def _sample(self, draw: augment.Draw, random: Generator) -> Sample:
        recipe, size_wh = self._recipe, self._size_wh
        sample = augment.mosaic(draw, size_wh, random) if random.random() < recipe.mosaic else draw(size_wh)
        if random.random() < recipe.new_background:
            sample = augment.new_background(sample, draw(size_wh))
        if random.random() < recipe.copy_paste:
            sample = augment.copy_paste(sample, draw(size_wh), random)
        if random.random() < recipe.cutmix:
            sample = augment.cutmix(sample, draw, random)
        if random.random() < recipe.mixup:
            sample = augment.mixup(sample, draw(size_wh), random)
        if random.random() < recipe.occlusion:
            sample = augment.occlude(sample, random)
        return augment.pixelate(sample, random) if random.random() < recipe.pixelation else sample

    def _draw(self, shard: "_Shard", random: Generator, size_wh: tuple[int, int]) -> Sample:
        recipe = self._recipe
        example, place = shard.choose(random)
        while (rgb := self.pictures(example)) is None:
            if len(self.pictures.unreadable) > len(self.examples) / 2:
                raise TrainingError(f"Most of the pictures cannot be read. {self.pictures.unreadable[example]}")
            example, place = self._shards[random.integers(len(self._shards))].anywhere(random)
        scale = self._scale * recipe.shrink * (1 + recipe.zoom) ** random.uniform(-1, 1)
        centre = place + random.uniform(-0.4, 0.4, 2) * size_wh / scale
        sample = window(example, rgb, centre, size_wh, scale, random.uniform(-1, 1) * recipe.turn_degrees)
        sample = augment.flip(sample) if random.random() < recipe.flip else sample
        return augment.contrast(sample, recipe.contrast, random)


class _Shard:
    """Chooses a place: one that a reviewer corrected, a person, or anywhere."""

    def __init__(self, examples: list[Example], recipe: Recipe) -> None:
        self._examples, self._recipe = examples, recipe
        # At a balance of 1 every frame with people is as likely as another; at 0 every person is.
        self._by_people, self._by_corrected = (
            np.cumsum([count ** (1 - recipe.balance) if count else 0 for count in counts])
            for counts in ([len(one.people) for one in examples], [len(one.corrected) for one in examples])
        )

    def choose(self, random: Generator) -> tuple[Example, NDArray[np.floating]]:
        # A handful of corrections must not fill a fifth of every batch.
        share = min(self._recipe.corrected, 2 * self._by_corrected[-1] / max(self._by_people[-1], 1))
        if random.random() < share:
            example = self._pick(self._by_corrected, random)
            return example, random.choice(example.corrected).reshape(2, 2).mean(axis=0)
        if random.random() < self._recipe.background or not self._by_people[-1]:
            return self.anywhere(random)
        example = self._pick(self._by_people, random)
        return example, random.choice(example.people).reshape(2, 2).mean(axis=0)

    def anywhere(self, random: Generator) -> tuple[Example, NDArray[np.floating]]:
        example = self._examples[random.integers(len(self._examples))]
        return example, random.random(2) * example.size_wh

    def _pick(self, running_total: NDArray[np.floating], random: Generator) -> Example:
        return self._examples[running_total.searchsorted(random.random() * running_total[-1], side="right")]
