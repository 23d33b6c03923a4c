"""How far AP50 might move on other footage like this. Pictures that are alike are drawn together."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from detector.boxes import Floats
from training.evaluation.figures import AT_50, Marked, Ranking
from training.examples import Example

LEVEL = 0.95
DRAWS = 1000
LEAST_CAPTURES = 8
BLOCKS = 10
LEAST_GROUPS = 5

Interval = tuple[float, float]


@dataclass(frozen=True)
class Groups:
    """`of_picture` numbers the groups from 0. `peopled` counts those with someone in them."""

    unit: Literal["captures", "blocks"]
    of_picture: NDArray[np.intp]
    peopled: int


def groups_of(examples: Sequence[Example]) -> Groups:
    """Captures where enough of them have people, else unbroken runs of each capture's pictures."""
    peopled = np.array([len(example.people) > 0 for example in examples])
    capture = np.unique([example.capture for example in examples], return_inverse=True)[1]
    if (count := len(set(capture[peopled]))) >= LEAST_CAPTURES:
        return Groups("captures", capture, count)
    sizes, block, first = Counter(capture.tolist()), np.zeros_like(capture), 0
    for key, size in sizes.items():
        places: list[int] = np.flatnonzero(capture == key).tolist()
        in_order = sorted(places, key=lambda at: (examples[at].time_s, examples[at].name))
        blocks = min(size, math.ceil(BLOCKS * size / len(examples)))
        block[in_order] = first + np.arange(size) * blocks // size
        first += blocks
    return Groups("blocks", block, len(set(block[peopled])))


def draw_ap50(models: Sequence[Sequence[Marked]], groups: Groups, draws: int = DRAWS) -> Floats | None:
    """(models, draws). Every model gets the same draws, so that differences are paired. None for too few groups."""
    if groups.peopled < LEAST_GROUPS:
        return None
    rankings = [Ranking(pictures, AT_50) for pictures in models]
    count = int(groups.of_picture.max()) + 1
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), draws)
    copies = (times[groups.of_picture] for times in drawn)
    return np.array(
        [[one.precisions(each).mean() for one in rankings] for each in copies if rankings[0].people @ each]
    ).T


def interval(drawn: Floats, groups: Groups) -> Interval:
    """The expanded percentile interval: the plain one is too narrow where the groups are few."""
    count = groups.peopled
    tail = scipy.special.ndtr(math.sqrt(count / (count - 1)) * scipy.special.stdtrit(count - 1, (1 - LEVEL) / 2))
    low, high = np.quantile(drawn, [tail, 1 - tail]).tolist()
    return low, high
