"""A study's charts, as Vega-Lite, for its page and its report."""

import itertools
from collections.abc import Sequence
from typing import Any

from training.studies.design import Design, described
from training.studies.findings import Cell
from training.studies.runs import StudyRun
from workflows.studies.results import Results
from workflows.studies.wording import names

Spec = dict[str, Any]
# Okabe and Ito's, which colour-blind people can tell apart, less those that vanish on white or black.
COLOURS = ["#0f8fc7", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#8c7ae6", "#8a949b", "#b5a300"]
GREY = "#8a949b"


def _factor(design: Design, name: str, **scale: Any) -> Spec:
    return {"field": name, "type": "nominal", "scale": {"domain": design.levels[name], **scale}}


def _colour(design: Design, name: str) -> Spec:
    return _factor(design, name, range=COLOURS) | {"legend": {"orient": "bottom", "symbolOpacity": 1}}


def _across(design: Design, name: str) -> Spec:
    return _factor(design, name) | {"axis": {"labelAngle": 0}}


def _value(design: Design, measure: str, zero: bool) -> Spec:
    return {"field": "value", "type": "quantitative", "title": names(design.study)[measure], "scale": {"zero": zero}}


def learning_curves(design: Design, runs: Sequence[StudyRun], measure: str, cells: Sequence[Cell] = ()) -> Spec:
    """A line is the mean over the seeds, and its band their range. The `cells` add a dot at each plateau."""
    values = [
        run.levels | {"Runs": described(run.levels), "Epoch": epoch, "value": value}
        for run in runs
        if not run.error
        for epoch, value in enumerate(run.held(measure)[: None if run.final else len(run.curve)], 1)
    ]
    knees = [
        cell.levels | {"Runs": described(cell.levels), "Epoch": epoch, "value": cell.curves[measure][epoch - 1]}
        for cell in cells
        if (epoch := cell.plateaus[measure].segmented)
    ]
    first, *others = design.levels
    y = _value(design, measure, zero=True)
    legend = {"orient": "bottom", "symbolStrokeColor": GREY, "symbolSize": 500}
    dash = {"strokeDash": _factor(design, others[0]) | {"legend": legend}} if others else {}
    band = {"y": y | {"aggregate": "min"}, "y2": {"field": "value", "aggregate": "max"}}
    return {
        "title": f"{y['title']} by epoch",
        "data": {"values": values},
        "encoding": {
            "x": {"field": "Epoch", "type": "quantitative", "axis": {"tickMinStep": 1, "format": "d"}},
            "color": _colour(design, first),
            "detail": {"field": "Runs"},
        },
        "layer": [
            {"mark": {"type": "area", "opacity": 0.13}, "encoding": band},
            {"mark": {"type": "line", "tooltip": True}, "encoding": {"y": y | {"aggregate": "mean"}, **dash}},
            *[{"data": {"values": knees}, "mark": {"type": "circle", "size": 90}, "encoding": {"y": y}}] * bool(knees),
        ],
    }


def _finals(results: Results, measure: str) -> Spec:
    return {"values": [run.levels | {"value": run.measures()[measure]} for run in results.runs if run.final]}


def box_plots(results: Results, measure: str) -> list[Spec]:
    design = results.design
    box = {"type": "boxplot", "extent": "min-max", "size": 44, "opacity": 0.45, "rule": {"color": GREY}}
    return [
        {
            "title": f"By {name}",
            "data": _finals(results, measure),
            "encoding": {
                "x": _across(design, name),
                "y": _value(design, measure, zero=False),
                "color": _colour(design, name) | {"legend": None},
            },
            "layer": [{"mark": box | {"median": {"color": GREY, "opacity": 1}}}, {"mark": "circle"}],
        }
        for name in design.levels
    ]


def interaction_plots(results: Results, measure: str) -> list[Spec]:
    """Lines that are not parallel mean that one factor's effect depends on the other."""
    design, y = results.design, _value(results.design, measure, zero=False)
    return [
        {
            "title": f"{first} x {second}",
            "data": _finals(results, measure),
            "encoding": {"x": _across(design, second), "color": _colour(design, first)},
            "layer": [
                {"mark": {"type": "line", "tooltip": True}, "encoding": {"y": y | {"aggregate": "mean"}}},
                {"mark": "circle", "encoding": {"y": y}},
            ],
        }
        for first, second in itertools.combinations(design.levels, 2)
    ]


def plots(results: Results, measure: str) -> list[Spec]:
    return box_plots(results, measure) + interaction_plots(results, measure)
