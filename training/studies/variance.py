"""One-way and two-way ANOVA, Tukey's HSD, and MANOVA."""

import itertools

import numpy as np
import pandas as pd
from statsmodels.formula.api import ols
from statsmodels.multivariate.manova import MANOVA
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multicomp import pairwise_tukeyhsd

from training.studies.findings import ALPHA, FTest, TukeyPair
from training.studies.layout import can_be_fitted, has_noise, lay_out

MOST_GROUPS = 12  # Beyond this, the pairs are too many to read.


def anova(table: pd.DataFrame, factors: tuple[str, ...], measure: str) -> list[FTest]:
    """Of one factor, or of two and their interaction, by type II sums of squares. All else counts as noise."""
    short = dict(zip("ab", factors, strict=False))
    model = ols(f"{measure} ~ {' * '.join(short)}", table.rename(columns={name: key for key, name in short.items()}))
    if not can_be_fitted(model.exog) or not has_noise(model.endog, model.exog):
        return []
    fit = model.fit()
    return [
        FTest(tuple(map(short.__getitem__, term.split(":"))), row["F"], (row["df"], fit.df_resid), row["PR(>F)"])
        for term, row in anova_lm(fit, typ=2).drop("Residual").to_dict("index").items()
    ]


def tukey(table: pd.DataFrame, factors: tuple[str, ...], measure: str) -> list[TukeyPair]:
    """Each pair of the groups that `anova` could compare."""
    groups = table.groupby(list(factors), observed=True)
    if groups.ngroups > MOST_GROUPS:
        return []
    names = [", ".join(levels) for levels, _ in groups]
    result = pairwise_tukeyhsd(table[measure].to_numpy(), groups.ngroup().to_numpy(), ALPHA)
    figures = zip(result.meandiffs.tolist(), result.confint.tolist(), result.pvalues.tolist(), strict=True)
    return [
        TukeyPair(first, second, difference, (low, high), p)
        for (first, second), (difference, (low, high), p) in zip(itertools.combinations(names, 2), figures, strict=True)
    ]


def manova(table: pd.DataFrame, factors: list[str], measures: list[str]) -> list[FTest]:
    """By Pillai's trace, with the seeds as blocks."""
    values = table[measures].to_numpy()
    if not (layout := lay_out(table, factors)) or not has_noise(values, layout.blocked):
        return []
    model, tests = MANOVA(values, layout.blocked), []
    seeds = layout.blocked.shape[1] - layout.fixed.shape[1]
    for term, pick in layout.picks.items():
        try:
            row = model.mv_test([("term", np.pad(pick, ((0, 0), (0, seeds))))])["term"]["stat"].loc["Pillai's trace"]
        except ValueError:  # It cannot test an effect of exactly nothing.
            continue
        f, above, below, p = map(float, row[["F Value", "Num DF", "Den DF", "Pr > F"]])
        if np.isfinite([f, p]).all():
            tests.append(FTest(term, f, (above, below), p))
    return tests
