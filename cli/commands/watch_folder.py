"""`tinyspot watch FOLDER`."""

import sys
import time
from argparse import Namespace
from dataclasses import asdict
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import NoReturn

from base.errors import BadRequest
from cli.progress import follow, prepare_models, report_refusals
from detector.detail import DEFAULT_DETAIL, DEFAULT_RATE, DETAILS
from models.weights import ModelError
from storage.errors import NotFound
from storage.store import Store
from workflows import confidence, model_choice
from workflows.arrivals.adding import Adder
from workflows.arrivals.folders import Folders
from workflows.detection import jobs, outcomes
from workflows.names import counted, printable
from workflows.worker.supervisor import supervised_worker

FILES_A_JOB = 50
# Between two looks: a second, or in a large folder several times as long as a look takes.
LEAST_PAUSE_S, PAUSE_PER_LOOK = 1.0, 5


def watch(options: Namespace, paths: list[Path]) -> NoReturn:
    if options.name or options.bell or options.notify or options.notify_picture or options.trust is not None:
        raise BadRequest("--name, --bell, --notify, --notify-picture and --trust are for cameras, not folders.")
    if (detail := options.detail or DEFAULT_DETAIL) not in DETAILS:
        raise BadRequest(f"For a folder, --detail is one of {', '.join(DETAILS)}.")
    sampling = jobs.Sampling(DEFAULT_RATE if options.rate is None else options.rate)
    store, prepared = Store(), cache(prepare_models)
    if any(path.resolve().is_relative_to(store.folder) for path in paths):
        raise BadRequest("That is tinyspot's own data folder. Name the folder that the footage arrives in.")
    adder = Adder(store, options.collection or jobs.DEFAULT_COLLECTION, options.link)

    def request() -> jobs.Request:
        """Anew for each job, as the collection may have learned."""
        models = prepared(model_choice.wanted(store, options.model, adder.collection))
        return jobs.Request(adder.collection, models, detail, sampling)

    request()
    folders, told_of_skipped = Folders(paths, store.folder, adder.is_added), False
    with supervised_worker(store) as worker_broken:
        watched = printable(", ".join(map(str, paths)))
        print(f"Watching {watched}. New footage goes to {adder.collection}. Ctrl+C stops.", flush=True)
        while True:
            began = time.monotonic()
            arrivals, refused = folders.look()
            pause_s = max(LEAST_PAUSE_S, PAUSE_PER_LOOK * (time.monotonic() - began))
            report_refusals(refused)
            for name, cause in refused:
                _tell(options, outcomes.FileOutcome(name, "refused", cause=cause))
            if folders.skipped_note and not told_of_skipped:
                print(folders.skipped_note, flush=True)
                told_of_skipped = True
            for first in range(0, len(arrivals), FILES_A_JOB):
                try:
                    batch = arrivals[first : first + FILES_A_JOB]
                    result = adder.add(batch, request(), partial(follow, store, worker_broken=worker_broken))
                    _tell_of_job(store, options, result)
                except NotFound as deleted:
                    print(deleted, file=sys.stderr)
            time.sleep(0 if arrivals else pause_s)


def _tell_of_job(store: Store, options: Namespace, result: jobs.JobProgress) -> None:
    least = confidence.for_counting(store, result.collection_id) if options.confidence is None else options.confidence
    for outcome in outcomes.of_job(store, result.job_id, least):
        _tell(options, outcome)
    if result.error:
        raise ModelError(result.error)


def _tell(options: Namespace, file: outcomes.FileOutcome) -> None:
    now = datetime.now().astimezone()
    options.output.add_line(time=now, **asdict(file))
    if file.outcome in ("analysed", "known"):
        people, note = counted(file.count, "person", "people"), f" ({file.note})" if file.note else ""
        print(f"{now:%Y-%m-%d %H:%M:%S} {file.path}: {people}{note}", flush=True)
