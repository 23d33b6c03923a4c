"""What the analysis of a study gives. Apart from the analysis, so that reading it imports no statistics."""

from dataclasses import dataclass

from training.plateau import Plateau

ALPHA = 0.05
# A run's scores on whole pictures, and the area under its AP50 by epoch.
MEASURES = ("ap50", "f1", "f1_fixed", "area")
BY_EPOCH = MEASURES[:3]


@dataclass(frozen=True)
class Effect:
    """Between the factor's lowest and highest level, each averaged over the other factors.

    With more than two levels, the interval and `p` are Tukey's, as the pair was chosen for being furthest apart.
    """

    lower: str
    higher: str
    means: dict[str, float]
    difference: float
    interval: tuple[float, float]
    p: float


@dataclass(frozen=True)
class FTest:
    """`term` is one factor, or the two of an interaction."""

    term: tuple[str, ...]
    f: float
    degrees: tuple[float, float]
    p: float


@dataclass(frozen=True)
class Mixed:
    """The deviations are that between seeds, and what is left between runs."""

    effects: dict[str, Effect]
    interactions: list[FTest]
    seed_deviation: float
    run_deviation: float
    degrees: int


@dataclass(frozen=True)
class TukeyPair:
    """By Tukey's HSD. `difference` is `second` less `first`."""

    first: str
    second: str
    difference: float
    interval: tuple[float, float]
    p: float


@dataclass(frozen=True)
class Anova:
    """Of one factor or two, with `pairs` of their levels, or of combinations of them."""

    factors: tuple[str, ...]
    tests: list[FTest]
    pairs: list[TukeyPair]


@dataclass(frozen=True)
class Cell:
    """The finished runs of one combination of levels. `curves` are their means, on which `plateaus` are found."""

    levels: dict[str, str]
    runs: int
    means: dict[str, float]
    curves: dict[str, list[float]]
    plateaus: dict[str, Plateau]


@dataclass(frozen=True)
class StudyFindings:
    """`mixed` and `anova` are by measure, and `manova` is over `ap50` and `f1_fixed`.

    A test that the runs are too few or too alike for is None, or left out of its list.
    """

    cells: list[Cell]
    mixed: dict[str, Mixed | None]
    anova: dict[str, list[Anova]]
    manova: list[FTest]
