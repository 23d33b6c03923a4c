"""Everything that is worked out from a study's runs. Missing runs are left out, and never filled in."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from training.plateau import find_plateau
from training.studies.effects import fit_mixed
from training.studies.findings import BY_EPOCH, MEASURES, Anova, Cell, StudyFindings
from training.studies.runs import StudyRun
from training.studies.variance import anova, manova, tukey


def analyse(levels: dict[str, list[str]], runs: Sequence[StudyRun]) -> StudyFindings:
    """`levels` are each factor's, in order. At least one run must have finished."""
    table = table_of(levels, runs)
    factors = [name for name in levels if table[name].nunique() > 1]
    groupings = [grouping for size in (1, 2) for grouping in itertools.combinations(factors, size)]
    combinations = (dict(zip(levels, values, strict=True)) for values in itertools.product(*levels.values()))
    cells = ([run for run in runs if run.final and run.levels == combination] for combination in combinations)
    return StudyFindings(
        [_cell(own) for own in cells if own],
        {measure: fit_mixed(table, factors, measure) for measure in MEASURES},
        {
            measure: [
                Anova(grouping, tests, tukey(table, grouping, measure))
                for grouping in groupings
                if (tests := anova(table, grouping, measure))
            ]
            for measure in MEASURES
        },
        manova(table, factors, ["ap50", "f1_fixed"]),
    )


def table_of(levels: dict[str, list[str]], runs: Sequence[StudyRun]) -> pd.DataFrame:
    table = pd.DataFrame([{"seed": run.seed} | run.levels | run.measures() for run in runs if run.final])
    for name, own in levels.items():
        table[name] = pd.Categorical(table[name], own).remove_unused_categories()
    return table


def _cell(runs: list[StudyRun]) -> Cell:
    curves = {measure: np.mean([run.held(measure) for run in runs], axis=0).tolist() for measure in BY_EPOCH}
    means = pd.DataFrame([run.measures() for run in runs]).mean().to_dict()
    return Cell(runs[0].levels, len(runs), means, curves, {name: find_plateau(curves[name]) for name in curves})
