"""`tinyspot train`."""

import shlex
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from base.errors import BadRequest
from cli.bar import task_bar
from cli.commands.collections import collection_ids
from cli.commands.models import as_json, describe
from cli.progress import report_gpu_notice
from cli.status import DONE, PARTLY_DONE
from storage.store import Store
from training.trainer.recipe import DEFAULT_RECIPE
from workflows import library
from workflows.labelled.starters import STARTERS
from workflows.names import printable
from workflows.train import exporting, readiness, request, trainings
from workflows.train.request import TrainingData, TrainingRequest


def run(options: Namespace) -> int:
    store = Store()
    task_id, asked = _resumed(store) if options.resume else _begun(store, options)
    try:
        with task_bar() as report:
            model = trainings.perform_here(store, task_id, report)
    except KeyboardInterrupt:
        print("Interrupted. To go on: tinyspot train --resume")
        raise
    except (MemoryError, RuntimeError):
        print("The training stopped with an error. To go on: tinyspot train --resume")
        raise
    problems = model.record.problems if model.record else []
    for problem in problems:
        print(problem, file=sys.stderr)
    report_gpu_notice()
    describe(store, model)
    if asked.out:
        exporting.write(store, model.name, "pt", Path(asked.out), asked.overwrite)
        print(f"Wrote {asked.out}.")
    if model.is_offered:
        names = library.collections(store)
        places = [f"--collection {shlex.quote(names[key])}" for key in asked.data.collections if key in names]
        print(f"To use it: tinyspot models adopt {model.name} {' '.join(places) or '--default'}")
    else:
        print(f"To try it: tinyspot detect PATH --model {model.name}")
    out = asked.out and printable(asked.out)
    options.output.write(**as_json(store, model), is_better=model.is_offered, out=out, problems=problems)
    return PARTLY_DONE if problems else DONE


def _resumed(store: Store) -> tuple[int, TrainingRequest]:
    if not (stopped := trainings.interrupted(store)):
        raise BadRequest("There is no interrupted training to resume.")
    print(f"Going on with the training on {stopped[0].title}, with the options that it began with.")
    trainings.resume(store, stopped[0].id, by_command=True)
    return stopped[0].id, stopped[0].request


def _begun(store: Store, options: Namespace) -> tuple[int, TrainingRequest]:
    data = _data_set(options) if options.dataset or options.starter else _frames(store, options)
    start = _absolute(Path(options.model)) if options.model and Path(options.model).is_file() else options.model
    sharpness = request.BLURRED_BELOW if options.drop_blurred else None
    changes = {"minutes": options.minutes, "seed": options.seed, "least_sharpness": sharpness}
    asked = request.make(store, data, options.recipe or DEFAULT_RECIPE, start, **changes)
    if options.out:
        asked = replace(asked, out=_absolute(options.out), overwrite=options.overwrite)
        exporting.check_target(store, options.out, options.overwrite)
    if stopped := trainings.interrupted(store):
        print(f"An earlier training, on {stopped[0].title}, was interrupted. --resume would go on with it.")
    return trainings.start(store, asked, by_command=True), asked


def _absolute(path: Path | None) -> str | None:
    """So that it can be resumed from another folder."""
    return str(path.absolute()) if path else None


def _data_set(options: Namespace) -> TrainingData:
    if options.collection:
        raise BadRequest("Give either --collection, or --dataset or --starter.")
    if options.starter:
        starter = STARTERS[options.starter]
        print(starter.terms, f"Publisher: {starter.home}", *([] if options.dataset else [starter.download]), sep="\n")
        if not options.accept_terms:
            raise BadRequest("If you accept these terms, add --accept-terms.")
    dataset, val, test = map(_absolute, (options.dataset, options.val, options.test))
    return TrainingData((), dataset, val, test, options.people, options.starter, options.format)


def _frames(store: Store, options: Namespace) -> TrainingData:
    if options.val or options.test or options.people or options.format:
        raise BadRequest("--val, --test, --people and --format go with --dataset.")
    named = collection_ids(store, options.collection or [])
    ids = named or readiness.collections_with_frames(store, list(library.collections(store)))
    ready = readiness.of(store, ids)
    if ready.level == "nothing":
        raise BadRequest(f"{ready.advice} Or give --dataset DIR, or start from a public set with --starter.")
    print(f"Complete frames: {ready.complete:,}. {ready.advice}")
    return TrainingData(ids)
