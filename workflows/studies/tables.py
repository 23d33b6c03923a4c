"""A study's figures as tables, for its page and its report."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from training.plateau import Plateau
from training.studies.findings import FTest
from training.studies.runs import StudyRun
from workflows.studies.results import Results
from workflows.studies.wording import names, p_value


@dataclass(frozen=True)
class Table:
    title: str
    about: str
    columns: list[str]
    rows: list[list[str]]

    def html(self) -> str:
        body = "".join(_row("td", row) for row in self.rows)
        table = f"<table><thead>{_row('th', self.columns)}</thead><tbody>{body}</tbody></table>"
        rest = f"<p>{escape(self.about)}</p>{table}" if body else "<p>The runs are too few, or too alike, for this.</p>"
        return f'<section class="tinyspot-study" tabindex="0"><h3>{escape(self.title)}</h3>{rest}</section>'


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"


def _scores(results: Results, measures: dict[str, float]) -> list[str]:
    scores = [f"{measures[measure]:.3f}" for measure in names(results.design.study)]
    return [*scores, f"{measures['seconds']:,.0f}", f"{measures['cpu_seconds']:,.0f}"]


def _score_columns(results: Results) -> list[str]:
    return [*names(results.design.study).values(), "Training, s", "CPU, s"]


def means(results: Results) -> Table:
    rows = [[*cell.levels.values(), str(cell.runs), *_scores(results, cell.means)] for cell in results.findings.cells]
    about = "AP50 and F1 are the finished model's, on the validation pictures. The area is under AP50 by epoch."
    return Table("Means over the seeds", about, [*results.design.levels, "Runs", *_score_columns(results)], rows)


def runs(results: Results) -> Table:
    def row(run: StudyRun) -> list[str]:
        scores = _scores(results, run.measures()) if run.final else ["missing"] * len(_score_columns(results))
        return [*(run.levels[name] for name in results.design.levels), str(run.seed), str(len(run.curve)), *scores]

    columns = [*results.design.levels, "Seed", "Epochs", *_score_columns(results)]
    return Table("Every run", "Times leave out scoring.", columns, list(map(row, results.runs)))


def plateaus(results: Results, measure: str) -> Table:
    def epochs(plateau: Plateau) -> list[str]:
        interval = "{} to {}".format(*plateau.interval) if plateau.interval else ""
        return [*(str(epoch or "none") for epoch in (plateau.pelt, plateau.binary, plateau.segmented)), interval]

    return Table(
        f"Plateau of {names(results.design.study)[measure]}",
        "The epoch from which the mean curve stays level. With none, it was still rising, never rose, or is too short.",
        [*results.design.levels, "PELT", "Binary segmentation", "Segmented regression", "Its interval"],
        [[*cell.levels.values(), *epochs(cell.plateaus[measure])] for cell in results.findings.cells],
    )


def _gap(difference: float, interval: tuple[float, float], p: float) -> list[str]:
    return [f"{difference:+.3f}", "{:+.3f} to {:+.3f}".format(*interval), p_value(p)]


def _test(test: FTest) -> list[str]:
    return [" x ".join(test.term), f"{test.f:,.2f}", "{:g}, {:g}".format(*test.degrees), p_value(test.p)]


_GAP, _TEST = ["Difference", "Interval", "p"], ["Term", "F", "Degrees of freedom", "p"]


def tests(results: Results, measure: str) -> list[Table]:
    mixed, anovas = results.findings.mixed[measure], results.findings.anova[measure]
    about, effects = "", []
    if mixed:
        about = (
            f"With a random intercept by seed. Seeds deviate by {mixed.seed_deviation:.3f}, and runs by a further "
            f"{mixed.run_deviation:.3f}, with {mixed.degrees} degrees of freedom."
        )
        effects = [
            [f"{name}: {effect.higher} less {effect.lower}", *_gap(effect.difference, effect.interval, effect.p)]
            for name, effect in mixed.effects.items()
        ] + [[" x ".join(test.term), "", "", p_value(test.p)] for test in mixed.interactions]
    one_way = [_test(each.tests[0]) for each in anovas if len(each.factors) == 1]
    two_way = [[", ".join(each.factors), *_test(test)] for each in anovas if each.factors[1:] for test in each.tests]
    pairs = [
        [", ".join(each.factors), pair.second, pair.first, *_gap(pair.difference, pair.interval, pair.p)]
        for each in anovas
        for pair in each.pairs
    ]
    has_pairs = len(results.design.levels) > 1
    return [
        Table("Mixed-effects model", about, ["Term", *_GAP], effects),
        Table("One-way ANOVA", "The other factors count as noise, so a large one can hide the rest.", _TEST, one_way),
        *[Table("Two-way ANOVA", "By type II sums of squares.", ["Factors", *_TEST], two_way)] * has_pairs,
        Table("Tukey's HSD", "Between the groups of each ANOVA.", ["Factors", "This", "Less this", *_GAP], pairs),
    ]


def manova(results: Results) -> Table:
    title = f"MANOVA over AP50 and {names(results.design.study)['f1_fixed']}"
    about = "By Pillai's trace, with the seeds as blocks."
    return Table(title, about, _TEST, list(map(_test, results.findings.manova)))
