"""Train a model from examples, and write it as one file."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import torch

from models.engines.gpu.faults import free_memory, is_out_of_memory, raise_if_lost
from models.engines.gpu.opening import training_device
from models.networks.checkpoint import save_checkpoint
from models.networks.lean import has_lean_form, is_lean
from models.networks.optimized import new_upscaler, put_first, upscaler_of
from models.tuning import read_tuning
from models.weights import Weights, fetch
from training.examples import Example, TrainingError
from training.trainer import upscaler, validation
from training.trainer.fitter import Fitter
from training.trainer.loop import Loop
from training.trainer.network import (
    first_channels,
    for_network,
    lean_form,
    relative_cost,
    set_priors,
    starting_networks,
    tuning_of,
    wants_upscaler,
    with_levels_for,
)
from training.trainer.outcome import OnProgress, TrainingOutcome, TrainingProgress
from training.trainer.plan import TrainingPlan, fit_batch, make_plan
from training.trainer.recipe import Recipe
from training.trainer.sampling.pictures import Pictures, fitted, sharpness
from training.trainer.sampling.sampler import Sampler
from training.trainer.state import History, StateFile
from training.trainer.trials import Trials

REPORT_EVERY_S = 1
TRAINING_SHARE = 0.95  # Of the progress that is reported. The rest is the last validation.
LEAN_SHARE = 0.2  # Of the time, where the lean network is tried. Its steps take a third as long.
UPSCALER_SHARE = 0.1  # Of the time, at most.
# The pixels that all the checks together may look at, for each second of training: a few per cent of a CPU's time.
CHECKED_A_SECOND = 120_000
MOST_CHECKED = 50_000_000

# Takes the averaged network, the plan and the check's number from 1, and gives an AP50.
Validator = Callable[[Any, TrainingPlan, int], float]


def train(
    train: Sequence[Example],
    val: Sequence[Example],
    recipe: Recipe,
    start: Weights,
    out: Path,
    state_folder: Path,
    minutes: float | None,
    report: OnProgress,
    validator: Validator | None = None,
) -> TrainingOutcome:
    """Train a person detector from `start` on `train`, and write it to `out`, replacing what is there.

    1. Drop blurred pictures if the recipe says so. Cluster the people's sizes, which sets the enlargement, the size
       of a sample and the box priors.
    2. Build the recipe's network from `start`.
    3. Fit the batch to the free memory, and pre-train the upscaler where the network has one.
    4. Take optimiser steps on augmented samples, keeping a running average of the weights. Validate on fixed
       windows of `val`, or by `validator`. Stop when the steps or `minutes` are spent, or AP50 stops rising.
    5. Where the recipe says "auto", cut a lean network from the trained one and train that too. `trials` then says
       whether it will do, and whether the stock search must run beside it.
    6. Save the averaged network, with the base network and its tuning, as one checkpoint.
    7. Score that file on `val`, as detection runs it.

    `minutes` of None is the recipe's. `report` may raise to stop, and the same call then resumes from `state_folder`,
    which is the caller's to delete once the model is safe. Unreadable pictures are skipped, and named in the outcome.
    Raises TrainingError, and ModelError for a `start` that cannot be trained.
    """
    minutes = recipe.minutes if minutes is None else minutes
    if minutes is not None and not minutes > 0:
        raise TrainingError("The time to train must be more than 0 minutes.")
    try:
        _check_writable(out)
        state = StateFile(state_folder, (train, val), recipe, start)
        outcome = _Training(recipe, 60 * (minutes or math.inf), report, validator).run(train, val, start, out, state)
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise_if_lost(error, "cuda" if torch.cuda.is_initialized() else "cpu")
            raise
        raise TrainingError("Memory ran out. Close other programs, or lower `crop` in the recipe.") from error
    except OSError as error:
        raise TrainingError(f"{error.filename or out} cannot be written: {error.strerror}.") from error
    return outcome


def _check_writable(out: Path) -> None:
    """Now, not once the time is spent."""
    if out.is_dir():
        raise TrainingError(f"{out} cannot be written: it is a folder.")
    out.parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=out.parent).close()


class _Training:
    def __init__(self, recipe: Recipe, seconds: float, report: OnProgress, validator: Validator | None) -> None:
        self.recipe, self.seconds, self.validator, self.device = recipe, seconds, validator, training_device()
        self.pictures, self.history = Pictures(), History(batch=0)
        self._lean, self._lean_share = History(batch=0), 0.0
        self._report, self._last_note, self._last_told = report, "", 0.0

    def run(
        self, train: Sequence[Example], val: Sequence[Example], start: Weights, out: Path, state: StateFile
    ) -> TrainingOutcome:
        recipe = self.recipe
        self.tell("Preparing")
        torch.manual_seed(recipe.seed)
        blurred = self._blurred(train)
        train = [example for example in train if example not in blurred]
        plan = make_plan(train, recipe, "")
        model, base = starting_networks(start, with_levels_for(plan, recipe))
        shown, checked = (
            [fitted(one, side) for one in part] if (side := plan.tuning.frame_side) else part for part in (train, val)
        )
        sampler = Sampler(shown, self.pictures, recipe, plan.tuning.enlargement, plan.sample_wh)
        batch, at_once = recipe.batch, recipe.batch
        if not (batch and at_once):
            batch, at_once = fit_batch(plan.sample_wh, first_channels(model), free_memory(self.device))
        is_new = not (read_tuning(start) and recipe.pretrained)
        if recipe.lean is True and is_new:
            model = lean_form(model, sampler)
        fitter = self._fitter(model, plan, train, val, state, batch, is_new)
        fitter.at_once = at_once
        history = self.history

        pixels = min(self.seconds * CHECKED_A_SECOND / recipe.checks, MOST_CHECKED) / relative_cost(model)
        windows = validation.draw_windows(checked, self.pictures, plan, pixels)
        pixels = min(self.seconds * CHECKED_A_SECOND, MOST_CHECKED) / relative_cost(model)
        has_choice = "auto" in (recipe.lean, recipe.stock_search)
        trials = Trials(checked if has_choice else [], self.pictures, plan, pixels, self.device)
        if recipe.lean == "auto" and has_lean_form(model) and trials.can_decide:
            self._lean_share = LEAN_SHARE

        def check() -> float:
            if self.validator:
                return self.validator(fitter.average, plan, len(history.ap50) + 1)
            return validation.score_windows(fitter.average, windows, self.device).ap50

        steps = recipe.steps or math.ceil(recipe.epochs * plan.samples_an_epoch / (history.batch * recipe.accumulation))
        Loop(
            fitter,
            sampler,
            for_network(recipe, model),
            history,
            steps,
            self.seconds * (1 - self._lean_share),
            check if self.validator or any(len(window.people) for window in windows) else None,
            lambda: state.write(history, fitter.state()),
            partial(self.tell, "Training"),
        ).run()

        model = fitter.average
        if self._lean_share:
            own_state = StateFile(state.path.parent, (train, val), recipe.but(lean=True), start)
            lean = self._lean_trained(fitter, sampler, plan, steps, own_state)
            model = lean if trials.lean_will_do(lean, model) else model
        stock_search = recipe.stock_search is True
        if recipe.stock_search == "auto":
            stock_search = not (base and trials.outdoes_base("lean" if is_lean(model) else "whole", model, base))
        save_checkpoint(model, base, tuning_of(model, plan, stock_search), out)
        scores = validation.score_model(
            fetch(str(out.absolute())), val, self.pictures, self.device, partial(self.tell, "Validating")
        )
        return TrainingOutcome(
            scores=scores,
            clusters=plan.clusters,
            mean_iou=plan.mean_iou,
            enlargement=None if plan.tuning.frame_side else plan.scale,
            blurred=list(blurred.values()),
            unreadable=sorted(set(self.pictures.unreadable.values())),
            upscaler_psnr=history.upscaler_psnr,
            steps=history.steps,
            batch=history.batch,
            seconds=history.seconds + self._lean.seconds,
            device=self.device,
            stopped_early=history.progress < 1,
            loss=history.loss,
            ap50=history.ap50,
            is_lean=is_lean(model),
            stock_search=stock_search,
            trials=trials.ap50,
        )

    def _lean_trained(self, whole: Fitter, sampler: Sampler, plan: TrainingPlan, steps: int, state: StateFile) -> Any:
        """Cut from the trained network, it starts with what that has learned."""
        model = lean_form(whole.average, sampler)
        set_priors(model, plan, self.recipe.kmeans)
        fitter, saved = Fitter(model, self.recipe, self.device), state.read()
        fitter.at_once = whole.at_once
        history = self._lean = saved[0] if saved else History(self.history.batch)
        if saved:
            fitter.restore(saved[1])
        Loop(
            fitter,
            sampler,
            for_network(self.recipe, model),
            history,
            steps,
            self.seconds * LEAN_SHARE,
            None,
            lambda: state.write(history, fitter.state()),
            partial(self.tell, "Trying the lean network"),
        ).run()
        return fitter.average

    def tell(self, note: str) -> None:
        """Report a new note at once, and the same one once a second."""
        if note != self._last_note or time.monotonic() - self._last_told >= REPORT_EVERY_S:
            history = self.history
            share = (1 - self._lean_share) * history.progress + self._lean_share * self._lean.progress
            self._report(TrainingProgress(TRAINING_SHARE * share, note, list(history.loss), list(history.ap50)))
            self._last_note, self._last_told = note, time.monotonic()

    def _blurred(self, examples: Sequence[Example]) -> dict[Example, str]:
        blurred = {}
        for example in examples if self.recipe.least_sharpness else ():
            self.tell("Looking for blurred pictures")
            if (rgb := self.pictures(example)) is not None and sharpness(rgb) < self.recipe.least_sharpness:
                blurred[example] = example.name
        if examples and len(blurred) == len(examples):
            raise TrainingError("Every picture counts as blurred. Lower `least_sharpness` in the recipe.")
        return blurred

    def _fitter(
        self,
        model: Any,
        plan: TrainingPlan,
        train: Sequence[Example],
        val: Sequence[Example],
        state: StateFile,
        batch: int,
        is_new: bool,
    ) -> Fitter:
        """Ready for the next step, with `history` to match."""
        recipe = self.recipe
        if adds_upscaler := wants_upscaler(model, recipe):
            put_first(model, new_upscaler())
        for module in model.modules() if recipe.norm_momentum else ():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = recipe.norm_momentum
        if saved := state.read():
            self.history, fitter = saved[0], Fitter(model, recipe, self.device)
            fitter.restore(saved[1])
            return fitter
        self.history = History(batch)
        if is_new:
            set_priors(model, plan, recipe.kmeans)
        if adds_upscaler:
            self._train_upscaler(upscaler_of(model), train, val or train)
        return Fitter(model, recipe, self.device)

    def _train_upscaler(self, network: Any, train: Sequence[Example], val: Sequence[Example]) -> None:
        began = time.monotonic()

        def spent() -> float:
            self.tell("Training the upscaler")
            return (time.monotonic() - began) / (UPSCALER_SHARE * self.seconds)

        learn_from, score_on = (
            Sampler(part, self.pictures, validation.UNCHANGED, 1, (upscaler.SIDE,) * 2) for part in (train, val)
        )
        upscaler.train_upscaler(network, partial(learn_from.batch, size=upscaler.BATCH), spent)
        self.history.upscaler_psnr = upscaler.compare_with_bicubic(network, score_on.batch(0, 8 * upscaler.BATCH))
        self.history.seconds = time.monotonic() - began
