"""Decoded pictures, in capped memory, and the filter for blurred ones."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from cachetools import LRUCache

from base.errors import RefusedFile
from detector.crops import Pixels
from models.opencv import cv2
from training.examples import Example

MOST_PIXELS = 400_000_000  # 1.2 GB


class Pictures:
    """Call it for an example's pixels. It gives None for one that cannot be read, and notes why in `unreadable`."""

    def __init__(self) -> None:
        self.unreadable: dict[Example, str] = {}
        self._cache: LRUCache[Example, Pixels] = LRUCache(MOST_PIXELS, lambda rgb: min(rgb.size // 3, MOST_PIXELS))

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Pictures, ()  # Another process decodes its own.

    def __call__(self, example: Example) -> Pixels | None:
        if example not in self._cache and example not in self.unreadable:
            try:
                self._cache[example] = example.pixels()
            except (RefusedFile, OSError) as error:
                self.unreadable[example] = f"{example.name}: {error}"
        return self._cache.get(example)


def shards(examples: Sequence[Example], seed: int) -> list[list[Example]]:
    """Random groups of about one size, each of which fits the cache."""
    count = math.ceil(sum(math.prod(example.size_wh) for example in examples) / (0.8 * MOST_PIXELS))
    order = np.random.default_rng(seed).permutation(len(examples))
    return [[examples[index] for index in part] for part in np.array_split(order, min(count, len(examples)))]


def fitted(example: Example, side: int) -> Example:
    """The whole frame, with its longer side scaled to `side`."""
    scale = side / max(example.size_wh)
    width, height = (max(1, round(length * scale)) for length in example.size_wh)
    return replace(
        example,
        size_wh=(width, height),
        pixels=partial(resized, example, (width, height)),
        people=example.people * scale,
        ignore=example.ignore * scale,
        corrected=example.corrected * scale,
    )


def resized(example: Example, size_wh: tuple[int, int]) -> Pixels:
    how = cv2.INTER_AREA if size_wh[0] < example.size_wh[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(example.pixels(), size_wh, interpolation=how), np.uint8)


def sharpness(rgb: Pixels) -> float:
    """The variance of the Laplacian in the sharpest sixteenth of the picture, so that sky or sea is not blur."""
    edges = cv2.Laplacian(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.CV_16S)
    parts = (part for band in np.array_split(edges, 4) for part in np.array_split(band, 4, axis=1))
    return max(float(part.var(dtype=np.float32)) for part in parts if part.size)
