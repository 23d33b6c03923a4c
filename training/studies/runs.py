"""What a study records of each run."""

from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class RunScores:
    """`f1` is at the best threshold, and `f1_fixed` at the study's. Times are of training so far, without scoring."""

    ap50: float
    f1: float
    f1_fixed: float
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class StudyRun:
    """`curve` has each epoch's scores on the validation windows, and `final` the model's on whole pictures.

    A run that has ended has either `final` or, to say why it is missing, `error`. `epochs` are those planned.
    """

    levels: dict[str, str]
    seed: int
    epochs: int
    curve: list[RunScores] = field(default_factory=list)
    final: RunScores | None = None
    error: str | None = None

    @property
    def has_ended(self) -> bool:
        return bool(self.final or self.error)

    def held(self, measure: str) -> list[float]:
        """A value for each planned epoch. A run that stopped early keeps its last."""
        values = [getattr(scores, measure) for scores in self.curve]
        return values + values[-1:] * (self.epochs - len(values))

    def measures(self) -> dict[str, float]:
        """Its final scores, and the `area` under its AP50 by epoch, as a share of the most there could be."""
        assert self.final
        ap50 = self.held("ap50")
        area = (sum(ap50) - (ap50[0] + ap50[-1]) / 2) / (len(ap50) - 1) if ap50[1:] else ap50[0]
        return asdict(self.final) | {"area": area}
