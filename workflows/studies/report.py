"""One HTML file that shows a whole study, with no script, and needs nothing else to be read."""

from pathlib import Path

import vl_convert
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from training.studies.findings import BY_EPOCH
from workflows.studies import charts, tables, wording
from workflows.studies.results import Results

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


def report(results: Results) -> str:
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
