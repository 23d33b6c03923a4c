"""What a comparison asks for, and what it finds. Both are kept as JSON with its task."""

from dataclasses import asdict, dataclass
from typing import Any

from detector.detail import DEFAULT_DETAIL, Detail
from training.evaluation.bootstrap import Interval
from training.evaluation.metrics import Figures


@dataclass(frozen=True)
class ComparisonRequest:
    """Of a collection's complete frames, or of `dataset`, a full path. `models` are names or full paths."""

    models: list[str]
    collection_id: int | None = None
    dataset: str | None = None
    detail: Detail = DEFAULT_DETAIL
    split: str | None = None
    people: list[str] | None = None
    format: str | None = None


@dataclass(frozen=True)
class Difference:
    """A model's AP50 less that of the one that it is set `against`."""

    against: str
    ap50: float
    interval: Interval | None


@dataclass(frozen=True)
class ModelResult:
    """One model. `learnt` counts the scored pictures that it learnt from, or is None where nothing records that."""

    model: str
    sha256: str
    engine: str
    figures: Figures
    ap50_interval: Interval | None
    differences: list[Difference]
    fps: float
    parameters: int
    file_bytes: int
    learnt: int | None


@dataclass(frozen=True)
class ComparisonResult:
    """Intervals come from drawing `groups` of `unit`. `problems` are the files that could not be read."""

    name: str
    collection_id: int | None
    detail: Detail
    pictures: int
    people: int
    unit: str
    groups: int
    rows: list[ModelResult]
    notes: list[str]
    problems: list[str]


def as_json(result: ComparisonResult) -> list[dict[str, Any]]:
    """One flat row a model. Precision, recall, F1 and mean IoU are at `threshold`, the one in use."""
    return [_flat(result, row) for row in result.rows]


def _flat(result: ComparisonResult, row: ModelResult) -> dict[str, Any]:
    rest = asdict(row)
    figures = rest.pop("figures")
    in_use, best, _ = (figures.pop(key) for key in ("in_use", "best", "curves"))
    return {
        "model": row.model,
        **figures,
        **in_use,
        **{f"best_{name}": value for name, value in best.items()},
        **rest,
        "data": result.name,
        "detail": result.detail,
        "pictures": result.pictures,
        "people": result.people,
        "resampled": {"unit": result.unit, "count": result.groups},
        "notes": result.notes,
    }
