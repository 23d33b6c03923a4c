"""A comparison in words, for the command and the page."""

from training.evaluation.bootstrap import LEAST_GROUPS, LEVEL, Interval, conclusion
from training.evaluation.metrics import OperatingPoint
from workflows.compare.result import ComparisonResult, Difference, ModelResult
from workflows.names import counted

UNITS = {"captures": "captures", "blocks": "blocks of neighbouring pictures"}
SIZE = "A size is the square root of a box's area. A hit needs an IoU of 0.5."


def extent(result: ComparisonResult) -> str:
    people = counted(result.people, "person", "people")
    return f"{people} in {counted(result.pictures, 'picture')}, at detail {result.detail}"


def span(interval: Interval | None, sign: str = "") -> str:
    return f"{interval[0]:{sign}.3f} to {interval[1]:{sign}.3f}" if interval else ""


def warnings(result: ComparisonResult) -> list[str]:
    return [
        f"{row.model} learnt from {row.learnt:,} of these {result.pictures:,} pictures, so its figures are higher than"
        " it will reach on new footage. Score it on other pictures before you choose."
        for row in result.rows
        if row.learnt
    ]


def notes(result: ComparisonResult) -> list[str]:
    unknown = [
        f"{row.model} was trained elsewhere. If these pictures were among those, its figures are too high."
        for row in result.rows
        if row.learnt is None
    ]
    return [*result.notes, *unknown, _method(result)]


def _method(result: ComparisonResult) -> str:
    if not result.rows[0].ap50_interval:
        return f"There are no intervals: they need people in {LEAST_GROUPS} separate stretches of footage."
    line = f"Intervals are {LEVEL:.0%}, from resampling {result.groups:,} {UNITS[result.unit]}."
    return line if result.unit == "captures" else f"{line} With so few captures, they hold for this footage alone."


def _leader(result: ComparisonResult) -> ModelResult:
    return max(result.rows, key=lambda row: row.figures.ap50)


def has_a_winner(result: ComparisonResult) -> bool:
    leader = _leader(result)
    return not leader.learnt and all(conclusion(each.ap50, each.interval) == "better" for each in leader.differences)


def verdicts(result: ComparisonResult) -> list[str]:
    """The model with the highest AP50, against each of the others."""
    leader = _leader(result)
    return [_verdict(leader, difference) for difference in leader.differences]


def _verdict(leader: ModelResult, difference: Difference) -> str:
    names = leader.model, difference.against
    gap = f"AP50 {difference.ap50:+.3f}" + (f" ({span(difference.interval, '+')})" if difference.interval else "")
    if leader.learnt:
        return "{} is ahead of {}, but on pictures that it learnt from: {}.".format(*names, gap)
    line = {
        "better": "{} is better than {}: {}.",
        "too little": "There is too little footage to tell {} from {}: {}.",
    }.get(conclusion(difference.ap50, difference.interval), "{} is not clearly better than {}: {}.")
    return line.format(*names, gap)


def _number(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def _at(point: OperatingPoint) -> dict[str, str]:
    shares = {"Precision": point.precision, "Recall": point.recall, "F1": point.f1, "Mean IoU of hits": point.mean_iou}
    return {"Threshold": _number(point.threshold, 2)} | {title: _number(value) for title, value in shares.items()}


def groups(row: ModelResult) -> dict[str, dict[str, str]]:
    """Every figure of one model, by the title of its group and then by its own."""
    figures = row.figures
    sizes = {
        f"{band} px, {counted(figures.people_by_size[band], 'person', 'people')}": _number(value)
        for band, value in figures.ap50_by_size.items()
    }
    return {
        "Average precision": {
            "AP50": _number(figures.ap50),
            "Its interval": span(row.ap50_interval) or "-",
            "AP50-95": _number(figures.ap50_95),
            "AP25": _number(figures.ap25),
        },
        "AP50 by size": sizes | {"All under 32 px": _number(figures.ap50_under_32)},
        "Cost": {
            "Frames a second": f"{row.fps:.3g}",
            "Engine": row.engine,
            "Parameters": f"{row.parameters / 1e6:.1f} M",
            "File": f"{row.file_bytes / 1e6:.1f} MB",
        },
        "At the threshold in use": _at(figures.in_use),
        "At the best threshold": _at(figures.best),
    }


def threshold(row: ModelResult, waits: bool) -> str:
    """`waits` is for a model whose boxes the collection does not show."""
    best, in_use = row.figures.best, row.figures.in_use
    line = f"{row.model} uses {in_use.threshold:.2f}"
    if best.f1 > in_use.f1:
        line += f", for an F1 of {in_use.f1:.3f}. At {best.threshold:.2f} it would be {best.f1:.3f}."
    else:
        line += f", which gives its best F1 here, {in_use.f1:.3f}."
    return f"{line} It applies once this model is run on the collection." if waits else line
