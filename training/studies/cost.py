"""What a study will cost, before it starts and as it goes."""

import statistics
from collections.abc import Sequence

from training.studies.design import LEAST_WINDOW, LONGEST_SCORED, Design, Study
from training.studies.runs import StudyRun
from training.trainer.recipe import Recipe

# Seconds a megapixel for yolo11n-optimized, on one core without bfloat16. A window is too small to be efficient.
TRAINING_S, SCORING_S, WINDOW_S = 2.6, 0.5, 0.025
FRAME_ASPECT = 0.75
USUAL_ENLARGEMENT = 2


def stated(design: Design) -> list[str]:
    study, recipes = design.study, [trial.recipe for trial in design.trials]
    grid = [f"{len(levels)} {name}" for name, levels in design.levels.items()]
    grid.append(f"{study.seeds} seed{'s' * (study.seeds > 1)}")
    epochs = " or ".join(map(str, sorted({recipe.epochs for recipe in recipes})))
    epochs += " epoch" if epochs == "1" else " epochs"
    training = sum(recipe.epochs * design.epoch_samples * _sample(recipe) for recipe in recipes) * TRAINING_S
    scoring = sum(_scoring(study, recipe) for recipe in recipes)
    return [
        f"{len(recipes)} runs: {' x '.join(grid)}. Each has {epochs} of {design.epoch_samples:,} samples.",
        f"On one CPU core: roughly {duration(training)} of training, and up to {duration(scoring)} of scoring. "
        "A network larger than yolo11n takes longer, and so do people over 100 px tall.",
    ]


def _sample(recipe: Recipe) -> float:
    """In megapixels."""
    return (recipe.crop**2 if recipe.frames == "crops" else FRAME_ASPECT * recipe.frames**2) / 1e6


def _scoring(study: Study, recipe: Recipe) -> float:
    scale = recipe.enlargement or USUAL_ENLARGEMENT
    picture = FRAME_ASPECT * (LONGEST_SCORED * scale) ** 2 / 1e6 if recipe.frames == "crops" else _sample(recipe)
    window = WINDOW_S + SCORING_S * (LEAST_WINDOW * scale) ** 2 / 1e6
    return recipe.epochs * study.windows * window + study.pictures * picture * SCORING_S


def left(runs: Sequence[StudyRun]) -> str:
    """From the pace of the epochs so far. Nothing before the first."""
    if not (paces := [run.curve[-1].seconds / len(run.curve) for run in runs if run.curve]):
        return ""
    epochs = sum(run.epochs - len(run.curve) for run in runs if not run.has_ended)
    return f"About {duration(statistics.fmean(paces) * epochs)} of training left."


def duration(seconds: float) -> str:
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:,.1f} hours"
