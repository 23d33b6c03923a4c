"""A finished study's files: its results as JSON, and one HTML page that needs no script and no other file."""

from collections.abc import Sequence
from pathlib import Path

import vl_convert
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from training.studies.analysis import analyse
from training.studies.design import Design
from training.studies.findings import BY_EPOCH
from training.studies.runs import StudyRun
from workflows.labelled.pictures import LabelledSet
from workflows.names import printable
from workflows.studies import charts, tables, wording
from workflows.studies.results import FILE, REPORT, Results, as_json

_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
_INK = dict.fromkeys(["labelColor", "titleColor"], "#777f85")  # Legible on white and on black.
_LOOK = {
    "width": 270,
    "height": 220,
    "background": "transparent",
    "config": {
        "axis": _INK | dict.fromkeys(["gridColor", "domainColor", "tickColor"], "#88888844"),
        "legend": _INK,
        "title": {"color": _INK["titleColor"]},
        "view": {"stroke": None},
    },
}


def finish(folder: Path, design: Design, model: str, labelled: LabelledSet, runs: Sequence[StudyRun]) -> None:
    """Analyse the runs, and write the results and the report into `folder`."""
    sizes, findings = labelled.sizes(), analyse(design.levels, runs)
    notes, problems = (list(map(printable, lines)) for lines in (labelled.notes, labelled.problems))
    made = Results(design, model, sizes["train"], sizes["val"], notes, problems, list(runs), findings)
    (folder / FILE).write_bytes(as_json(made))
    (folder / REPORT).write_text(_html(made), encoding="utf-8")


def _html(results: Results) -> str:
    names, cells = wording.names(results.design.study), results.findings.cells
    by_epoch = [measure for measure in names if measure in BY_EPOCH]
    return _TEMPLATES.get_template("report.html").render(
        results=results,
        wording=wording,
        tables=tables,
        by_epoch=by_epoch,
        curves=[_svg(charts.learning_curves(results.design, results.runs, measure, cells)) for measure in by_epoch],
        plots={measure: list(map(_svg, charts.plots(results, measure))) for measure in names},
    )


def _svg(spec: charts.Spec) -> str:
    return vl_convert.vegalite_to_svg(spec | _LOOK, allowed_base_urls=[])
