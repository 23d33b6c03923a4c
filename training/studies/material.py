"""What a study does to the pictures before a run: fewer of them, or with less detail."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from training.examples import Example
from training.trainer.sampling.pictures import fitted, resized


def share_of(examples: Sequence[Example], share: float, seed: int) -> list[Example]:
    """Capture by capture, as less footage would be. With one seed, a smaller share is part of every larger one."""
    captures = sorted({example.capture for example in examples})
    place = dict(zip(captures, np.random.default_rng(seed).permutation(len(captures)).tolist(), strict=True))
    ordered = sorted(examples, key=lambda example: (place[example.capture], example.time_s))
    kept = set(ordered[: math.ceil(share * len(examples))])
    return [example for example in examples if example in kept]


def shrunk(example: Example, side: int | None) -> Example:
    """With the detail of a copy whose longer side is `side`. Its size and labels stay, so scores can be compared."""
    if side is None or side >= max(example.size_wh):
        return example
    return replace(example, pixels=partial(resized, fitted(example, side), example.size_wh))
