"""The training loop. Its schedule follows the steps or the clock, whichever is further on."""

import copy
import math
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from training.plateau import has_levelled
from training.trainer import feeding
from training.trainer.fitter import Fitter
from training.trainer.plan import rate_at
from training.trainer.recipe import Recipe
from training.trainer.sampling.sampler import Sampler
from training.trainer.sampling.samples import Sample
from training.trainer.state import History

LOSS_POINTS = 200
SAVE_EVERY_S = 30
# A small validation set is noisy, and the end of the schedule is usually best.
CLEARLY_BETTER = 0.05


@dataclass
class Loop:
    """`validate` gives the averaged model's AP50, and is None where there is nothing to validate on."""

    fitter: Fitter
    sampler: Sampler
    recipe: Recipe
    history: History
    steps: int
    seconds: float
    validate: Callable[[], float] | None
    save: Callable[[], None]
    report: Callable[[], None]

    def run(self) -> None:
        """Train until the schedule ends or AP stops rising. The model is then `fitter.average`."""
        history, device = self.history, self.fitter.device
        first, processes = history.steps * self.recipe.accumulation, feeding.process_count(self.sampler, device)
        with closing(feeding.batches(self.sampler, first, history.batch, processes, device == "cuda")) as batches:
            self._take_steps(batches)
        if history.best and max(ap50 for _, ap50 in history.ap50) > history.ap50[-1][1] + CLEARLY_BETTER:
            self.fitter.average.load_state_dict(history.best)

    def _take_steps(self, coming: Iterator[Sequence[Sample]]) -> None:
        history, recipe = self.history, self.recipe
        began, saved_at = time.monotonic() - history.seconds, history.seconds
        losses, is_level = [], self._is_level()
        while history.progress < 1 and not is_level:
            before = history.progress
            batches = list(islice(coming, recipe.accumulation))
            losses.append(self.fitter.step(batches, rate_at(before, recipe, history.batch), history.steps))
            history.steps += 1
            history.seconds = time.monotonic() - began
            history.progress = min(1, max(history.steps / self.steps, history.seconds / self.seconds))
            if _passes_mark(before, history.progress, LOSS_POINTS):
                history.loss.append((history.seconds, statistics.fmean(losses)))
                losses.clear()
            if self.validate and _passes_mark(before, history.progress, recipe.checks):
                self._check(self.validate())
                is_level = self._is_level()
            if history.seconds - saved_at >= SAVE_EVERY_S or history.progress == 1:
                self.save()
                saved_at = history.seconds
            self.report()

    def _is_level(self) -> bool:
        if self.history.checks_since_best() >= self.recipe.patience:
            return True
        return self.recipe.stop_at_plateau and has_levelled([ap50 for _, ap50 in self.history.ap50])

    def _check(self, ap50: float) -> None:
        self.history.ap50.append((self.history.seconds, ap50))
        if not self.history.checks_since_best():
            self.history.best = copy.deepcopy(self.fitter.average.state_dict())


def _passes_mark(before: float, after: float, marks: int) -> bool:
    # 0.29 * 100 is a hair under 29.
    return math.floor(after * marks + 1e-9) > math.floor(before * marks + 1e-9)
