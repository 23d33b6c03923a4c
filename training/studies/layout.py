"""A study's runs as the columns of a linear model.

A table has a row for each finished run, with the columns `seed`, each measure, and a categorical for each factor.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

LEAST_DEGREES = 2  # Of freedom, left to estimate the noise from.
NO_NOISE = 1e-6

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Layout:
    """`fixed` is an intercept and each term's columns, which its `picks` select. `blocked` adds those of the seeds."""

    fixed: Matrix
    blocked: Matrix
    picks: dict[tuple[str, ...], Matrix]

    @property
    def degrees(self) -> int:
        return len(self.blocked) - self.blocked.shape[1]


def lay_out(table: pd.DataFrame, factors: list[str]) -> Layout | None:
    """None where the runs are too few. Pairs of factors interact if the runs can show that."""
    if not factors or table["seed"].nunique() < 2:
        return None
    for pairs in (list(itertools.combinations(factors, 2)), []):
        terms: dict[tuple[str, ...], Matrix] = {(name,): _coded(table[name]) for name in factors}
        terms |= {(a, b): (terms[a,][:, :, None] * terms[b,][:, None]).reshape(len(table), -1) for a, b in pairs}
        fixed = np.column_stack([np.ones(len(table)), *terms.values()])
        blocked = np.column_stack([fixed, _coded(table["seed"].astype("category"))])
        if can_be_fitted(blocked):
            ends = np.cumsum([columns.shape[1] for columns in terms.values()])
            return Layout(fixed, blocked, dict(zip(terms, np.split(np.eye(ends[-1] + 1)[1:], ends[:-1]), strict=True)))
    return None


def can_be_fitted(columns: Matrix) -> bool:
    return len(columns) - columns.shape[1] >= LEAST_DEGREES and np.linalg.matrix_rank(columns) == columns.shape[1]


def has_noise(values: Matrix, columns: Matrix) -> bool:
    """Whether the columns leave something unexplained in each measure, and not the same thing in two."""
    left = values - columns @ np.linalg.lstsq(columns, values)[0]
    return bool(np.linalg.svd(left.reshape(len(left), -1), compute_uv=False).min() > NO_NOISE)


def sum_coding(levels: int) -> Matrix:
    """So that a factor's own columns give its effect averaged over the other factors."""
    return np.vstack([np.eye(levels - 1), -np.ones(levels - 1)])


def _coded(column: pd.Series) -> Matrix:
    return sum_coding(len(column.cat.categories))[column.cat.codes.to_numpy()]
