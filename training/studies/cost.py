"""What a study will cost, before it starts and as it goes."""

import statistics
from collections.abc import Sequence

from training.studies.design import Design, Trial
from training.studies.runs import Run

# For yolo11n-optimized, on one core with bfloat16.
SECONDS_A_MEGAPIXEL = 1.0
SCORING_SHARE = 0.35  # Of that, since scoring has no backward pass.
FRAME_ASPECT = 0.75


def stated(design: Design) -> list[str]:
    study, trials = design.study, design.trials
    grid = " x ".join([*(f"{len(levels)} {name}" for name, levels in design.levels.items()), f"{study.seeds} seed"])
    epochs = " or ".join(map(str, sorted({trial.recipe.epochs for trial in trials})))
    seconds = sum(_megapixels(design, trial) for trial in trials) * SECONDS_A_MEGAPIXEL
    return [
        f"{len(trials)} runs: {grid}{'s' * (study.seeds > 1)}. Each has {epochs} epochs of {design.epoch_samples:,} samples.",
        f"Roughly {duration(seconds)} of one CPU core for a network the size of yolo11n. Large people, large validation "
        "pictures and older processors take several times that.",
    ]


def _megapixels(design: Design, trial: Trial) -> float:
    recipe = trial.recipe
    sample = recipe.crop**2 if recipe.frames == "crops" else FRAME_ASPECT * recipe.frames**2
    scored = design.study.windows * 256**2
    return recipe.epochs * (design.epoch_samples * sample + SCORING_SHARE * scored) / 1e6


def left(runs: Sequence[Run]) -> str:
    """From the pace of the epochs so far. Nothing before the first."""
    if not (paces := [run.curve[-1].seconds / len(run.curve) for run in runs if run.curve]):
        return ""
    epochs = sum(run.epochs - len(run.curve) for run in runs if not run.has_ended)
    return f"About {duration(statistics.fmean(paces) * epochs)} of training left."


def duration(seconds: float) -> str:
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:,.1f} hours"
