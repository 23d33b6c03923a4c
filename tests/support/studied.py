"""Made-up runs of a study, with whatever effects a test plants in them."""

import numpy as np

from storage.queries import tasks as stored_tasks
from training.studies.design import Design, checked_study
from training.studies.runs import RunScores, StudyRun
from training.trainer.recipe import load_recipe
from workflows import tasks
from workflows.labelled.pictures import LabelledSet
from workflows.studies import results, studies

GRID = {"pretrained": [False, True], "accumulation": [1, 4]}


def design_of(factors=GRID, **options):
    return Design(checked_study({"dataset": "set", "factors": factors} | options), load_recipe())


def made_up_runs(design, planted=lambda levels: (0, 0), noise=0.01, between_seeds=0.02, knee=5, draw=0):
    """`planted` gives what a run's levels add to its AP50 and to its F1. Curves rise until epoch `knee`."""
    random, runs = np.random.default_rng(draw), []
    luck = random.normal(0, between_seeds, design.study.seeds)
    for trial in design.trials:
        seed, epochs = trial.recipe.seed, trial.recipe.epochs
        level = np.add(planted(trial.levels), (0.5, 0.3)) + luck[seed]
        rising = np.minimum(np.arange(1, epochs + 1) / knee, 1)[:, None] * level + random.normal(0, noise, (epochs, 2))
        curve = [RunScores(ap50, f1 + 0.1, f1, 9.0 * at, 8.0 * at) for at, (ap50, f1) in enumerate(rising.tolist(), 1)]
        runs.append(StudyRun(trial.levels, seed, epochs, curve, curve[-1]))
    return runs


def as_published(levels):
    """Pretraining raises both measures, and accumulation lowers F1 alone."""
    is_pretrained = levels["pretrained"] == "on"
    return 0.11 * is_pretrained, 0.172 * is_pretrained - 0.058 * (levels["accumulation"] == "4")


def finished_study(store, design, runs):
    from workflows.studies.report import finish

    task_id = studies.start(store, design, by_command=True)
    (folder := tasks.folder_of(store, task_id)).mkdir(parents=True)
    finish(folder, design, "yolo11n", LabelledSet("set", []), runs)
    with store.db.write() as db:
        stored_tasks.change_waiting(db, task_id, state="done", result={"file": results.REPORT})
    return task_id
