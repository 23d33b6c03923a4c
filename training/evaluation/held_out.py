"""Whether new scores agree better than old ones with verdicts that neither was trained on.

AP needs complete frames. Here only single boxes are known, so the scores are judged as forecasts of the verdicts.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats
from training.examples import Example

LEAST_PEOPLE = 5
# With fewer mistakes than this, how they rank is mostly luck.
LEAST_MISTAKES = 5
LEAST_RANKED_RIGHT = 0.6
CLEARLY = 2  # Standard errors.


class HeldOutVerdict(NamedTuple):
    """A box in an example's picture, and the score that it had when it was judged."""

    example: Example
    xyxy: NDArray[np.float32]
    score: float
    is_person: bool


@dataclass(frozen=True)
class HeldOutCheck:
    """`old_error` and `new_error` are Brier scores: the mean squared difference between a score and its verdict."""

    people: int
    mistakes: int
    old_error: float
    new_error: float
    is_better: bool


def check(is_person: NDArray[np.bool_], old: Floats, new: Floats, last: Floats | None = None) -> HeldOutCheck:
    """`old` are the stock model's scores, and `last` those of the round before, if any.

    A network can lower its error by raising every score, so it must also rank people above mistakes. It need not beat
    the last round, only not fall clearly behind: that round's high scores chose the boxes, which flatters it.
    """
    people, mistakes = int(is_person.sum()), int((~is_person).sum())
    old_error, new_error = (float(np.square(scores - is_person).sum() / max(len(scores), 1)) for scores in (old, new))
    is_better = people >= LEAST_PEOPLE and new_error < old_error
    if is_better and mistakes >= LEAST_MISTAKES:
        ranked_right = float((new[is_person][:, None] > new[~is_person]).mean())
        is_better = ranked_right >= LEAST_RANKED_RIGHT and _gap(is_person, new) > _gap(is_person, old)
    if is_better and last is not None:
        rise = np.square(new - is_person) - np.square(last - is_person)
        is_better = bool(rise.mean() <= CLEARLY * rise.std() / np.sqrt(len(rise)))
    return HeldOutCheck(people, mistakes, old_error, new_error, is_better)


def _gap(is_person: NDArray[np.bool_], scores: Floats) -> float:
    return float(scores[is_person].mean() - scores[~is_person].mean())
