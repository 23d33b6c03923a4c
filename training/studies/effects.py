"""Each factor's effect on one measure, from a mixed-effects model with a random intercept by seed.

A table has a row for each finished run, with the columns `seed`, `y`, and a categorical for each factor.
"""

import itertools
import math
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from statsmodels.regression.linear_model import GLS, OLS
from statsmodels.regression.mixed_linear_model import MixedLM

ALPHA = 0.05
LEAST_DEGREES = 2  # Of freedom, left to estimate the noise from.
NO_NOISE = 1e-12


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
class Mixed:
    """`interactions` has a p for each pair of factors, keyed "a x b". The deviations are between seeds, and the rest."""

    effects: dict[str, Effect]
    interactions: dict[str, float]
    seed_deviation: float
    run_deviation: float
    degrees: int


def fit_mixed(table: pd.DataFrame, factors: list[str]) -> Mixed | None:
    """None where the runs are too few, or all alike. Pairs of factors interact if the runs can show that."""
    for pairs in (list(itertools.combinations(factors, 2)), []):
        terms = {name: _coded(table[name]) for name in factors}
        terms |= {f"{a} x {b}": (terms[a][:, :, None] * terms[b][:, None]).reshape(len(table), -1) for a, b in pairs}
        design = np.column_stack([np.ones(len(table)), *terms.values()])
        with_seeds = np.column_stack([design, _coded(table["seed"].astype("category"))])
        degrees = len(table) - with_seeds.shape[1]
        if table["seed"].nunique() > 1 and degrees >= LEAST_DEGREES and _has_full_rank(with_seeds):
            break
    else:
        return None
    if OLS(table["y"].to_numpy(), with_seeds).fit().ssr < NO_NOISE:
        return None
    fit, seed_share = _fit(table, design)
    columns = np.split(np.eye(design.shape[1])[1:], np.cumsum([term.shape[1] for term in terms.values()])[:-1])
    picks = dict(zip(terms, columns, strict=True))
    return Mixed(
        {name: _effect(fit, list(table[name].cat.categories), picks.pop(name), degrees) for name in factors},
        {name: float(stats.f.sf(fit.f_test(pick).fvalue, len(pick), degrees)) for name, pick in picks.items()},
        math.sqrt(fit.scale * seed_share),
        math.sqrt(fit.scale),
        degrees,
    )


def _coded(column: pd.Series) -> NDArray[np.float64]:
    return _sum_coding(len(column.cat.categories))[column.cat.codes.to_numpy()]


def _sum_coding(levels: int) -> NDArray[np.float64]:
    """So that a factor's own columns give its effect averaged over the other factors."""
    return np.vstack([np.eye(levels - 1), -np.ones(levels - 1)])


def _has_full_rank(design: NDArray[np.float64]) -> bool:
    return bool(np.linalg.matrix_rank(design) == design.shape[1])


def _fit(table: pd.DataFrame, design: NDArray[np.float64]) -> tuple[Any, float]:
    """The fixed effects, and the seeds' variance as a multiple of the runs'.

    MixedLM's own tests assume many runs, and its standard errors fail when seeds hardly differ. So it gives the
    variances by REML, least squares under them gives the errors, and the tests are t and F.
    """
    y, seeds = table["y"].to_numpy(), table["seed"].to_numpy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That the seeds' variance is near zero, which is common and harmless.
        share = float(MixedLM((y - y.mean()) / y.std(), design, seeds).fit(method="powell").cov_re_unscaled[0, 0])
    return GLS(y, design, sigma=np.eye(len(y)) + share * (seeds[:, None] == seeds)).fit(), share


def _effect(fit: Any, levels: list[str], pick: NDArray[np.float64], degrees: int) -> Effect:
    rows = _sum_coding(len(levels)) @ pick
    means = fit.params[0] + rows @ fit.params
    lower, higher = np.argsort(means, kind="stable")[[0, -1]]
    difference, error = float(means[higher] - means[lower]), fit.t_test(rows[higher] - rows[lower]).sd.item()
    if len(levels) == 2:
        p = 2 * stats.t.sf(difference / error, degrees)
    else:
        p = stats.studentized_range.sf(math.sqrt(2) * difference / error, len(levels), degrees)
    reach = _critical(len(levels), degrees) * error
    by_level = dict(zip(levels, means.tolist(), strict=True))
    return Effect(
        levels[lower], levels[higher], by_level, difference, (difference - reach, difference + reach), float(p)
    )


@cache
def _critical(levels: int, degrees: int) -> float:
    if levels == 2:
        return float(stats.t.ppf(1 - ALPHA / 2, degrees))
    return float(stats.studentized_range.ppf(1 - ALPHA, levels, degrees) / math.sqrt(2))
