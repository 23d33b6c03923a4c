from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.support.studied import as_published, design_of, made_up_runs
from training.studies.analysis import analyse, table_of
from training.studies.effects import fit_mixed
from training.studies.findings import ALPHA
from training.studies.runs import RunScores, StudyRun
from training.studies.variance import anova, manova, tukey

DESIGN = design_of()
FACTORS = list(DESIGN.levels)


def table(design=DESIGN, *planted, **options):
    return table_of(design.levels, made_up_runs(design, *planted, **options))


def test_planted_effects_and_a_planted_plateau_are_recovered():
    design = design_of(seeds=5, epochs=20)
    found = analyse(design.levels, made_up_runs(design, as_published, knee=8))
    ap50, f1 = found.mixed["ap50"].effects, found.mixed["f1_fixed"].effects
    for effect, higher, size in (
        (ap50["pretrained"], "on", 0.11),
        (f1["pretrained"], "on", 0.172),
        (f1["accumulation"], "1", 0.058),
    ):
        assert (effect.higher, effect.p < 0.001) == (higher, True)
        assert effect.interval[0] < size < effect.interval[1] < size + 0.025
    assert ap50["accumulation"].p > ALPHA
    assert found.mixed["area"].effects["pretrained"].p < 0.001
    assert [test.p < ALPHA for test in found.manova] == [True, True, False]
    assert [[test.p < ALPHA for test in each.tests] for each in found.anova["ap50"]] == [
        [True],
        [False],
        [True, False, False],
    ]
    assert [cell.plateaus["ap50"].segmented for cell in found.cells] == [8] * 4


def test_the_intercept_by_seed_shows_an_effect_that_lucky_seeds_would_hide():
    runs = table(design_of(seeds=6), lambda levels: (0.03 * (levels["pretrained"] == "on"), 0), between_seeds=0.1)
    mixed = fit_mixed(runs, FACTORS, "ap50")
    assert mixed.effects["pretrained"].p < 0.001 < ALPHA < anova(runs, ("pretrained",), "ap50")[0].p
    assert mixed.seed_deviation > 3 * mixed.run_deviation


def test_a_planted_interaction_is_found():
    runs = table(DESIGN, lambda levels: (0.1 * (list(levels.values()) == ["on", "4"]), 0))
    assert fit_mixed(runs, FACTORS, "ap50").interactions[0].p < ALPHA
    assert anova(runs, tuple(FACTORS), "ap50")[2].p < ALPHA


def test_three_levels_agree_with_scipy_and_with_the_paired_test():
    design = design_of({"batch": [8, 16, 32]}, seeds=4)
    runs = table(design, lambda levels: (0.1 * (levels["batch"] == "16"), 0), between_seeds=0.03)
    groups = [own["ap50"].to_numpy() for _, own in runs.groupby("batch")]
    assert anova(runs, ("batch",), "ap50")[0].p == pytest.approx(stats.f_oneway(*groups).pvalue)
    pairs = tukey(runs, ("batch",), "ap50")
    assert [(pair.first, pair.second, pair.p < ALPHA) for pair in pairs] == [
        ("8", "16", True),
        ("8", "32", False),
        ("16", "32", True),
    ]
    assert fit_mixed(runs, ["batch"], "ap50").effects["batch"].higher == "16"
    two = runs[runs["batch"] != "32"].assign(batch=lambda own: own["batch"].cat.remove_unused_categories())
    paired = stats.ttest_rel(groups[0], groups[1]).pvalue
    assert fit_mixed(two, ["batch"], "ap50").effects["batch"].p == pytest.approx(paired, rel=0.02)


def false_alarms(draws, between_seeds):
    """The share of tests of pure noise that each method calls significant."""
    design, calls = design_of(epochs=1), {"mixed": [], "anova": [], "manova": []}
    for draw in range(draws):
        runs = table(design, knee=1, between_seeds=between_seeds, draw=draw)
        mixed = fit_mixed(runs, FACTORS, "ap50")
        calls["mixed"] += [each.p for each in (*mixed.effects.values(), *mixed.interactions)]
        calls["anova"] += [anova(runs, (FACTORS[0],), "ap50")[0].p]
        calls["anova"] += [test.p for test in anova(runs, tuple(FACTORS), "ap50")]
        calls["manova"] += [test.p for test in manova(runs, FACTORS, ["ap50", "f1_fixed"])]
    return {name: float(np.mean(np.less(values, ALPHA))) for name, values in calls.items()}


def test_pure_noise_is_called_significant_at_about_the_stated_rate():
    assert list(false_alarms(60, between_seeds=0).values()) == pytest.approx([ALPHA] * 3, abs=0.035)


@pytest.mark.slow
@pytest.mark.parametrize("between_seeds", [0, 0.02])
def test_the_rate_holds_over_many_more_draws_and_when_seeds_differ(between_seeds):
    print(rates := false_alarms(400, between_seeds))
    assert [rates["mixed"], rates["manova"]] == pytest.approx([ALPHA] * 2, abs=0.02)
    assert max(rates.values()) < ALPHA + 0.025


def test_missing_runs_are_left_out_and_a_lost_level_takes_its_factor_with_it():
    runs = made_up_runs(DESIGN, as_published)
    gappy = table_of(DESIGN.levels, [replace(runs[0], final=None, error="Diverged."), *runs[1:]])
    mixed = fit_mixed(gappy, FACTORS, "ap50")
    assert (mixed.degrees, mixed.effects["pretrained"].difference) == (5, pytest.approx(0.11, abs=0.02))
    found = analyse(DESIGN.levels, [run for run in runs if run.levels["accumulation"] == "1"])
    assert (list(found.mixed["ap50"].effects), len(found.cells)) == (["pretrained"], 2)


@pytest.mark.parametrize(("seeds", "noise"), [(1, 0.01), (3, 0)], ids=["one seed", "all alike"])
def test_nothing_is_claimed_from_runs_that_cannot_show_it(seeds, noise):
    design = design_of({"pretrained": [False, True]}, seeds=seeds)
    found = analyse(design.levels, made_up_runs(design, noise=noise, between_seeds=0))
    assert not any([*found.mixed.values(), *found.anova.values(), found.manova])


def test_the_area_is_a_share_and_a_run_that_stopped_keeps_its_last_score():
    curve = [RunScores(ap50, 0, 0, 1, 1) for ap50 in (0, 0.4)]
    assert StudyRun({}, 0, 5, curve, curve[-1]).measures()["area"] == pytest.approx((0.2 + 3 * 0.4) / 4)
