"""Held-out windows decide which savings a model can afford: the lean network, and doing without the stock search."""

from collections.abc import Sequence
from typing import Any

from training.examples import Example
from training.trainer import validation
from training.trainer.plan import TrainingPlan
from training.trainer.sampling.pictures import Pictures

BACKGROUND = 0.7  # False alarms on empty ground are where a lean network falls behind.
LEAST_PEOPLE = 30  # Fewer decide nothing, and then nothing is saved.
LEAN_KEEPS = 0.97  # Of the whole network's AP50.
AHEAD_OF_BASE = 1.25  # A smaller lead in AP50 means that the stock search still adds people.


class Trials:
    """`ap50` has each network that has been scored."""

    def __init__(
        self, val: Sequence[Example], pictures: Pictures, plan: TrainingPlan, pixels: float, device: str
    ) -> None:
        self._windows = validation.draw_windows(val, pictures, plan, pixels, BACKGROUND)
        self._device = device
        people = min(sum(len(one.people) for one in part) for part in (val, self._windows))
        self.can_decide = people >= LEAST_PEOPLE
        self.ap50: dict[str, float] = {}

    def lean_will_do(self, lean: Any, whole: Any) -> bool:
        return self._score("lean", lean) >= LEAN_KEEPS * self._score("whole", whole) > 0

    def outdoes_base(self, name: str, model: Any, base: Any) -> bool:
        return self.can_decide and self._score(name, model) > AHEAD_OF_BASE * self._score("base", base)

    def _score(self, name: str, model: Any) -> float:
        if name not in self.ap50:
            self.ap50[name] = validation.score_windows(model, self._windows, self._device).ap50
        return self.ap50[name]
