"""A study's findings in plain sentences."""

from collections import Counter

from training.studies.design import Study, described
from training.studies.findings import ALPHA, Effect
from workflows.studies.results import Results

VERY_SURE = 0.01
NEGLIGIBLE = 0.02
HEADLINES = ("ap50", "f1_fixed")
CURVES = (
    "A line is the mean over the seeds, its band is their range, and a dot is its plateau. Epochs are scored on "
    "windows around people, which is easier than whole pictures."
)
CHANCE = f"Each test calls pure noise significant one time in {1 / ALPHA:.0f}. Intervals are {1 - ALPHA:.0%} ones."


def names(study: Study) -> dict[str, str]:
    """Of the measures."""
    return {"ap50": "AP50", "f1_fixed": f"F1 at {study.threshold:g}", "f1": "Best F1", "area": "Area under the curve"}


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def extent(results: Results) -> str:
    train, val, finished = results.train, results.val, len(results.runs) - len(results.missing)
    return (
        f"{finished} of {len(results.runs)} runs, from {results.model}. Trained on {train.frames:,} pictures with "
        f"{train.people:,} people, and scored on {val.frames:,} with {val.people:,}."
    )


def verdicts(results: Results) -> dict[str, list[str]]:
    """For each factor, a sentence on each headline measure."""
    return {factor: [verdict(results, factor, measure) for measure in HEADLINES] for factor in results.design.levels}


def verdict(results: Results, factor: str, measure: str) -> str:
    name, mixed = names(results.design.study)[measure], results.findings.mixed[measure]
    if not mixed or factor not in mixed.effects:
        scores = [run.measures()[measure] for run in results.runs if run.final]
        if len(scores) > 1 and len(set(scores)) == 1:
            return f"{name} was {scores[0]:.3f} in every run, so it tells nothing. Try more epochs."
        return f"There were too few runs to tell whether it changes {name}. Try more seeds."
    partners = [
        other
        for test in mixed.interactions
        for other in test.term
        if test.p < ALPHA and factor in test.term and other != factor
    ]
    depends = f" That is an average: the effect depends on {' and '.join(partners)}." if partners else ""
    return _effect(name, factor, mixed.effects[factor]) + depends


def _effect(name: str, factor: str, effect: Effect) -> str:
    (low, high), means = effect.interval, effect.means
    p = f"p {'= ' * (effect.p >= 0.001)}{p_value(effect.p)}"
    gap = f"{effect.difference:.3f} higher with {factor} {effect.higher} than {effect.lower}"
    if effect.p < ALPHA:
        return (
            f"{name} was {gap}: {means[effect.higher]:.3f} against {means[effect.lower]:.3f}. That is "
            f"{'very' if effect.p < VERY_SURE else 'fairly'} sure ({low:.3f} to {high:.3f}, {p})."
        )
    if high < NEGLIGIBLE:
        return f"{name} hardly moved: any difference is under {max(high, 0.001):.3f} ({p})."
    return f"There were too few runs to tell for {name}. It was {gap}, but may be {low:.3f} to {high:.3f} ({p})."


def warnings(results: Results) -> list[str]:
    causes = Counter((described(run.levels), run.error) for run in results.missing)
    lines = [
        f"{count} missing run{'s' * (count > 1)} with {levels}. {error}" for (levels, error), count in causes.items()
    ]
    return lines + results.problems


def notes(results: Results) -> list[str]:
    unfolded = "Batch norm is not folded in any run, since those from random weights need it."
    return [*results.notes, *[unfolded] * results.design.unfolds, CHANCE]
