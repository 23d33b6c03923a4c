"""How many people are likely still among the unjudged boxes, and from which score most people are."""

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats

# The falling yield is fitted to about this many of the latest verdicts, or to a sixth of them all if that is more.
HALF_LIFE = 120
CURVE_POINTS = 200
# A person who is hidden counts for this many false boxes that are shown: the square of F2's 2.
MISS_COST = 4


def people_left(confirmed: NDArray[np.bool_], judged: int, waiting: int, by_chances: float) -> float:
    """`confirmed` has the latest of the `judged` boxes, newest first. `by_chances` is the sum of the `waiting` ones'.

    That sum sees new footage at once, but swings from page to page, and runs low at the end. The falling yield is
    steady, but blind to what is new. They err apart, so this is their geometric mean, held to half the sum or more.
    """
    if not len(confirmed) or not waiting:
        return by_chances
    return min(max((_by_yield(confirmed, judged, waiting) * by_chances) ** 0.5, by_chances / 2), waiting)


def _by_yield(confirmed: NDArray[np.bool_], judged: int, waiting: int) -> float:
    """The odds of a find fall with the ratio of the boxes ahead to those behind. Only their level is fitted."""
    # Imported here: it is slow, and nothing needs it before the first verdict.
    from scipy.optimize import brentq

    def chance(level: float, behind: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-level) * behind / (judged + waiting - behind)))

    age = np.arange(len(confirmed))
    behind, weight = (judged - 0.5 - age).clip(0.5), 0.5 ** (age / max(HALF_LIFE, judged / 6))

    def excess(level: float) -> float:
        # Half a find is added, so that verdicts of one kind still give a level.
        fitted = chance(level, behind)
        return float(weight @ (fitted - confirmed) + fitted[0] - 0.5)

    ahead = judged + waiting * (np.arange(CURVE_POINTS) + 0.5) / CURVE_POINTS
    return float(waiting * chance(brentq(excess, -40, 40), ahead).mean())


def best_step(boxes: Floats, people: Floats) -> int:
    """Given the boxes and the people at each step of a slider, highest score first: the first step with the best F2."""
    return int(np.argmax(people.cumsum() / (MISS_COST * people.sum() + boxes.cumsum() + 1e-9)))
