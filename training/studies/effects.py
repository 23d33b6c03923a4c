"""Each factor's effect on one measure, from a mixed-effects model with a random intercept by seed."""

import math
import warnings
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import GLS
from statsmodels.regression.mixed_linear_model import MixedLM

from training.studies.findings import ALPHA, Effect, FTest, Mixed
from training.studies.layout import Matrix, has_noise, lay_out, sum_coding


def fit_mixed(table: pd.DataFrame, factors: list[str], measure: str) -> Mixed | None:
    """None where the runs are too few, or all alike."""
    values = table[measure].to_numpy()
    if not (layout := lay_out(table, factors)) or not has_noise(values, layout.blocked):
        return None
    (fit, seed_share), degrees = _fit(values, layout.fixed, table["seed"].to_numpy()), layout.degrees
    return Mixed(
        {name: _effect(fit, list(table[name].cat.categories), layout.picks[name,], degrees) for name in factors},
        [_test(fit, term, pick, degrees) for term, pick in layout.picks.items() if len(term) == 2],
        math.sqrt(fit.scale * seed_share),
        math.sqrt(fit.scale),
        degrees,
    )


def _fit(values: Matrix, columns: Matrix, seeds: Matrix) -> tuple[Any, float]:
    """The fixed effects, and the seeds' variance as a multiple of the runs'.

    MixedLM's own tests assume many runs, and its standard errors fail when seeds hardly differ. So it gives the
    variances by REML, least squares under them gives the errors, and the tests are t and F.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That the seeds' variance is near zero, which is common and harmless.
        mixed = MixedLM((values - values.mean()) / values.std(), columns, seeds).fit(method="powell")
    share = float(mixed.cov_re_unscaled[0, 0])
    return GLS(values, columns, sigma=np.eye(len(values)) + share * (seeds[:, None] == seeds)).fit(), share


def _test(fit: Any, term: tuple[str, ...], pick: Matrix, degrees: int) -> FTest:
    f = float(fit.f_test(pick).fvalue)
    return FTest(term, f, (len(pick), degrees), float(stats.f.sf(f, len(pick), degrees)))


def _effect(fit: Any, levels: list[str], pick: Matrix, degrees: int) -> Effect:
    rows = sum_coding(len(levels)) @ pick
    means = fit.params[0] + rows @ fit.params
    lower, higher = np.argsort(means, kind="stable")[[0, -1]]
    difference, error = float(means[higher] - means[lower]), fit.t_test(rows[higher] - rows[lower]).sd.item()
    if len(levels) == 2:
        p = float(2 * stats.t.sf(difference / error, degrees))
    else:
        p = float(stats.studentized_range.sf(math.sqrt(2) * difference / error, len(levels), degrees))
    reach = _critical(len(levels), degrees) * error
    by_level = dict(zip(levels, means.tolist(), strict=True))
    return Effect(levels[lower], levels[higher], by_level, difference, (difference - reach, difference + reach), p)


@cache
def _critical(levels: int, degrees: int) -> float:
    if levels == 2:
        return float(stats.t.ppf(1 - ALPHA / 2, degrees))
    return float(stats.studentized_range.ppf(1 - ALPHA, levels, degrees) / math.sqrt(2))
