"""What a training reports, while it runs and at its end. `dataclasses.asdict` makes JSON of either."""

from collections.abc import Callable
from dataclasses import dataclass, field

from training.evaluation.metrics import Scores

CurvePoint = tuple[float, float]  # Seconds of training, and a value.


@dataclass(frozen=True)
class TrainingProgress:
    """`share` runs from 0 to 1. `loss` and `ap50` are the whole curves so far; AP is on windows of `val`."""

    share: float
    note: str
    loss: list[CurvePoint]
    ap50: list[CurvePoint]


OnProgress = Callable[[TrainingProgress], None]


@dataclass(frozen=True)
class Cluster:
    """A typical box in the picture's pixels, and the share of people who are nearest to it."""

    width: float
    height: float
    share: float


@dataclass(frozen=True)
class TrainingOutcome:
    """`scores` are the finished model's on `val`, or on as much of it as there was time for.

    `enlargement` is None for whole frames. `upscaler_psnr` is in dB, for "bicubic" and "learned".
    `trials` has the AP50, on the same windows of `val`, of each network that was weighed: "whole", "lean" and "base".
    """

    scores: Scores
    clusters: list[Cluster]
    mean_iou: float
    enlargement: float | None
    blurred: list[str]
    unreadable: list[str]
    upscaler_psnr: dict[str, float] | None
    steps: int
    batch: int
    seconds: float
    device: str
    stopped_early: bool
    loss: list[CurvePoint]
    ap50: list[CurvePoint]
    is_lean: bool = False
    stock_search: bool = True
    trials: dict[str, float] = field(default_factory=dict)
