"""The Compare page's charts, as Vega-Lite. A model has one colour in all of them."""

from typing import Any

from training.evaluation.metrics import RECALL_STEPS
from workflows.compare.result import ComparisonResult

# Okabe and Ito's, which colour-blind people can tell apart, less those that vanish on white or black.
COLOURS = ("#0f8fc7", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#8c7ae6", "#8a949b", "#b5a300")
SHARE = {"domain": [0, 1]}


def _axis(field: str, scale: dict[str, Any]) -> dict[str, Any]:
    return {"field": field, "type": "quantitative", "scale": scale}


def _chart(
    result: ComparisonResult,
    title: str,
    values: list[dict[str, Any]],
    x: dict[str, Any],
    y: dict[str, Any],
    layers: list[dict[str, Any]],
) -> dict[str, Any]:
    colour = {
        "field": "Model",
        "scale": {"domain": [row.model for row in result.rows], "range": list(COLOURS)},
        "legend": {"orient": "bottom", "title": None, "columns": 2, "labelLimit": 220},
    }
    numbers = [{"field": axis["field"], "type": "quantitative", "format": ".3~f"} for axis in (x, y)]
    encoding = {"x": x, "y": y, "color": colour, "tooltip": [{"field": "Model"}, *numbers]}
    return {"title": title, "data": {"values": values}, "encoding": encoding, "layer": layers}


def precision_recall(result: ComparisonResult) -> dict[str, Any]:
    values = [
        {"Model": row.model, "Recall": recall, "Precision": precision}
        for row in result.rows
        for recall, precision in zip(RECALL_STEPS.tolist(), row.figures.curves.precision, strict=True)
    ]
    axes = _axis("Recall", SHARE), _axis("Precision", SHARE)
    return _chart(result, "Precision against recall", values, *axes, [{"mark": "line"}])


def f1_by_threshold(result: ComparisonResult) -> dict[str, Any]:
    values = [
        {"Model": row.model, "Threshold": point.threshold, "F1": point.f1}
        | {"best": point == row.figures.best, "used": point == row.figures.in_use}
        for row in result.rows
        for point in row.figures.curves.points
    ]
    layers: list[dict[str, Any]] = [
        {"mark": "line"},
        {"mark": {"type": "circle", "size": 70, "opacity": 1}, "transform": [{"filter": "datum.best"}]},
        {"mark": {"type": "point", "size": 190, "opacity": 1}, "transform": [{"filter": "datum.used"}]},
    ]
    title = "F1 by threshold: a dot is the best, a ring is in use"
    return _chart(result, title, values, _axis("Threshold", SHARE), _axis("F1", {"domainMin": 0}), layers)


def accuracy_against(result: ComparisonResult, title: str, field: str, costs: list[float]) -> dict[str, Any]:
    """Bars are the intervals."""
    values = []
    for row, cost in zip(result.rows, costs, strict=True):
        low, high = row.ap50_interval or (row.figures.ap50,) * 2
        values.append({"Model": row.model, field: cost, "AP50": row.figures.ap50, "low": low, "high": high})
    y = _axis("AP50", SHARE) | {"title": "AP50"}
    bars = {"mark": "rule", "encoding": {"y": y | {"field": "low"}, "y2": {"field": "high"}}}
    dots = {"mark": {"type": "circle", "size": 150, "opacity": 1}}
    return _chart(result, title, values, _axis(field, {"domain": [0, max(costs) * 1.1]}), y, [bars, dots])
