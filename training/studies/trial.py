"""One run of a study: an ordinary training, scored in a way that is the same for every run."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detector.crops import Pixels
from detector.search.tuned import run_passes
from models.engines.gpu.faults import free_memory
from models.engines.gpu.opening import plain_engine, training_device
from models.networks.loading import load_network
from models.networks.person_network import PersonNetwork
from models.tuning import read_tuning
from models.weights import Weights, fetch
from training.evaluation.matching import match_picture
from training.evaluation.metrics import Ranking, scores_of
from training.examples import Example, TrainingError
from training.studies.design import LEAST_WINDOW, LONGEST_SCORED, Study, Trial
from training.studies.runs import RunScores, StudyRun
from training.trainer.network import detecting_copy
from training.trainer.plan import BYTES_A_PIXEL, TrainingPlan, make_plan
from training.trainer.run import train
from training.trainer.sampling.pictures import Pictures, fitted, resized
from training.trainer.sampling.sampler import Sampler
from training.trainer.sampling.samples import Sample, window
from training.trainer.speed import low_precision
from training.trainer.validation import UNCHANGED

LEAST_CHANNELS = 16  # Of the first layer, in the smallest network.
PEOPLE_A_WINDOW = 3  # Its side, in lengths of a large person.


class Runner:
    """`note` is called often with the run as it stands, which `run` can go on from. It may raise to stop."""

    def __init__(
        self, study: Study, trial: Trial, val: Sequence[Example], note: Callable[[StudyRun, float], None]
    ) -> None:
        self._study, self._trial, self._note = study, trial, note
        self._val, self._pictures = [shrunk(one, trial.treatment.shrink) for one in val], Pictures()
        self._device, self._share = training_device(), 0.0

    def run(self, so_far: StudyRun, examples: Sequence[Example], start: Weights, folder: Path) -> StudyRun:
        """Raises TrainingError and ModelError."""
        recipe, treatment = self._trial.recipe, self._trial.treatment
        shown = [shrunk(one, treatment.shrink) for one in share_of(examples, treatment.data_share, recipe.seed)]
        self._check_memory(shown)
        self._run, self._windows, self._since = so_far, self._draw_windows(), _clocks()
        train(
            shown,
            [],
            recipe,
            start,
            folder / "model.pt",
            folder,
            None,
            lambda now: self._tell(now.share),
            self._validate,
        )
        weights = fetch(str((folder / "model.pt").absolute()))
        tuning = read_tuning(weights)
        assert tuning
        whole = (
            (_scored_part(one, rgb), tuning.scale(one.size_wh))
            for one in self._val
            if (rgb := self._pictures(one)) is not None
        )
        last = self._run.curve[-1]
        return replace(self._run, final=self._scores(load_network(weights), whole, last.seconds, last.cpu_seconds))

    def _tell(self, share: float) -> None:
        self._share = share
        self._note(self._run, share)

    def _check_memory(self, shown: Sequence[Example]) -> None:
        """A grid easily holds a corner that would take the whole machine down with it."""
        recipe, free = self._trial.recipe, free_memory(self._device)
        pixels = (recipe.batch or 1) * math.prod(make_plan(shown, recipe, "").sample_wh)
        if (needed := pixels * LEAST_CHANNELS * BYTES_A_PIXEL) > free:
            raise TrainingError(f"It needs about {needed / 1e9:.1f} GB of memory, which is not free. Lower `batch`.")

    def _draw_windows(self) -> list[Sample]:
        """In the pictures' own pixels, so that runs of any image size are asked about the same places."""
        boxes = np.concatenate([one.people for one in self._val])
        if not len(boxes):
            raise TrainingError("There is nobody in the validation pictures.")
        side = max(LEAST_WINDOW, round(PEOPLE_A_WINDOW * np.quantile((boxes[:, 2:] - boxes[:, :2]).max(axis=1), 0.9)))
        side = min(side, max(max(one.size_wh) for one in self._val))
        return Sampler(self._val, self._pictures, UNCHANGED, 1, (side, side)).batch(0, self._study.windows)

    def _validate(self, model: Any, plan: TrainingPlan, epoch: int) -> float:
        # A run that was resumed does again the epochs since its state was saved.
        earlier = self._run.curve[: epoch - 1]
        before = (earlier[-1].seconds, earlier[-1].cpu_seconds) if earlier else (0, 0)
        spent = (_clocks() - self._since + before).tolist()
        run_scores = self._scores(detecting_copy(model), ((each, plan.scale) for each in self._windows), *spent)
        self._run = replace(self._run, curve=[*earlier, run_scores])
        self._tell(self._share)
        self._since = _clocks()
        return run_scores.ap50

    def _scores(self, network: PersonNetwork, samples: Iterable[tuple[Sample, float]], *spent: float) -> RunScores:
        """The trained network alone, in one pass at each sample's scale. The base network would blur the comparison."""
        engine, matches = plain_engine(network, self._device), []
        for sample, scale in samples:
            self._tell(self._share)
            with low_precision(self._device) if self._device == "cpu" else nullcontext():
                found = run_passes(engine, sample.rgb, [scale])
            matches.append(match_picture(found.xyxy, found.score, sample.people, sample.ignore))
        scores = scores_of(matches)
        f1_fixed = Ranking(matches).at(self._study.threshold).f1 if matches else 0.0
        return RunScores(scores.ap50, scores.f1, f1_fixed, *spent)


def _scored_part(example: Example, rgb: Pixels) -> Sample:
    """All of a small picture. Of a large one, the part around its first person."""
    if max(example.size_wh) <= LONGEST_SCORED:
        return Sample(rgb, example.people, example.ignore)
    width, height = (min(side, LONGEST_SCORED) for side in example.size_wh)
    return window(
        example, rgb, example.people[0, :2].round() if len(example.people) else np.zeros(2), (width, height), 1
    )


def share_of(examples: Sequence[Example], share: float, seed: int) -> list[Example]:
    """Capture by capture, as less footage would be. With one seed, a smaller share is part of every larger one."""
    captures = sorted({example.capture for example in examples})
    place = dict(zip(captures, np.random.default_rng(seed).permutation(len(captures)).tolist(), strict=True))
    ordered = sorted(examples, key=lambda example: (place[example.capture], example.time_s))
    kept = set(ordered[: math.ceil(share * len(examples))])
    return [example for example in examples if example in kept]


def shrunk(example: Example, side: int | None) -> Example:
    """With the detail of a copy whose longer side is `side`. Its size and labels stay, so scores can be compared."""
    if side is None or side >= max(example.size_wh):
        return example
    return replace(example, pixels=partial(resized, fitted(example, side), example.size_wh))


def _clocks() -> NDArray[np.float64]:
    return np.array([time.monotonic(), time.process_time()])
