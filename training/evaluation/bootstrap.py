"""How far AP50 might move on other footage like this. Pictures that are alike are drawn together."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from training.evaluation.matching import Matches
from training.evaluation.metrics import Ranking
from training.examples import Example

LEVEL = 0.95
DRAWS = 1000
LEAST_CAPTURES = 8
BLOCKS = 10
LEAST_GROUPS = 5

Interval = tuple[float, float]
Conclusion = Literal["better", "unclear", "not better", "too little"]


@dataclass(frozen=True)
class Groups:
    """`of_picture` numbers the groups from 0. `peopled` counts those with someone in them."""

    unit: Literal["captures", "blocks"]
    of_picture: NDArray[np.intp]
    peopled: int


def groups_of(examples: Sequence[Example]) -> Groups:
    """Captures where enough of them have people, else unbroken runs of each capture's pictures."""
    peopled = np.array([len(example.people) > 0 for example in examples], bool)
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


class Bootstrap:
    """Draws of whole groups of `examples`. All `models`, each with its matches on them, get the same draws."""

    def __init__(
        self, examples: Sequence[Example], models: Mapping[str, Sequence[Matches]], draws: int = DRAWS
    ) -> None:
        self.groups = groups_of(examples)
        self._ap50: dict[str, NDArray[np.float64]] = {}
        if self.groups.peopled < LEAST_GROUPS:
            return
        count = int(self.groups.of_picture.max()) + 1
        drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), draws)
        for name, pictures in models.items():
            ranking, copies = Ranking(pictures), (times[self.groups.of_picture] for times in drawn)
            self._ap50[name] = np.array([ranking.precisions(each).mean() for each in copies if ranking.people @ each])

    def interval(self, model: str, against: str | None = None) -> Interval | None:
        """Of a model's AP50, or of its gain `against` another. None where too few groups have people.

        It is the expanded percentile interval: the plain one is too narrow where the groups are few.
        """
        if not self._ap50:
            return None
        count, drawn = self.groups.peopled, self._ap50[model] - (0 if against is None else self._ap50[against])
        tail = scipy.special.ndtr(math.sqrt(count / (count - 1)) * scipy.special.stdtrit(count - 1, (1 - LEVEL) / 2))
        low, high = np.quantile(drawn, [tail, 1 - tail]).tolist()
        return low, high


def conclusion(gain: float, interval: Interval | None) -> Conclusion:
    """What a gain in AP50 shows. A model is better only if the whole interval of its gain lies above 0."""
    if not interval:
        return "too little"
    return "not better" if gain <= 0 else "better" if interval[0] > 0 else "unclear"
