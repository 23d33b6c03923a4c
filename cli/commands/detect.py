"""`tinyspot detect`."""

from argparse import Namespace
from pathlib import Path

from base.errors import BadRequest
from cli.json_output import JsonOutput
from cli.progress import follow, prepare_models, report_gpu_notice, report_refusals
from cli.status import DONE, FAILED, PARTLY_DONE
from models.weights import ModelError
from storage.store import Store
from workflows import backlog, confidence, model_choice
from workflows.detection import coco_output, jobs, outcomes
from workflows.footage.inputs import MEDIA_SUFFIXES, gather
from workflows.worker.supervisor import supervised_worker


def run(options: Namespace) -> int:
    if options.coco:
        _check_target(options.coco)
    sampling = jobs.Sampling(None if options.every_frame else options.rate, options.start, options.end)
    store = Store()
    inputs = gather(options.paths, store.folder)
    if not inputs.files:
        report_refusals(inputs.refused)
        refused = [outcomes.FileOutcome(name, "refused", cause=cause) for name, cause in inputs.refused]
        options.output.write(files=refused)
        if refused:
            return FAILED
        raise inputs.none_found("there")
    with supervised_worker(store) as worker_broken:
        collection = options.collection or jobs.DEFAULT_COLLECTION
        models = prepare_models(model_choice.wanted(store, options.model, collection))
        request = jobs.Request(collection, models, options.detail, sampling)
        result = follow(store, jobs.start(store, request, inputs), worker_broken)
    for note in result.notes:
        print(note)
    backlog.finish(store)  # A new video can move its camera's other files.
    report_gpu_notice()
    if options.output:
        _write_json(store, result, options.output)
    if result.error:
        raise ModelError(result.error)
    if not result.new + result.known:
        if result.cancelled:
            raise BadRequest("The job was cancelled in the app, or its footage was deleted there.")
        return FAILED
    if options.coco:
        coco_output.write_coco(store, result.job_id, options.coco)
    print(f"{jobs.summary(result)}. Review them with: tinyspot serve")
    return PARTLY_DONE if result.problems or result.cancelled else DONE


def _write_json(store: Store, job: jobs.JobProgress, output: JsonOutput) -> None:
    least = confidence.for_counting(store, job.collection_id)
    settings = {name: getattr(job, name) for name in ("collection", "model", "engine", "detail", "notes")}
    output.write(files=outcomes.of_job(store, job.job_id, least), confidence=least, **settings)


def _check_target(path: Path) -> None:
    """Before the work, not after it."""
    # `--coco *.jpg` and `--coco annotations.json` are easy slips, and must not cost a photo or the labels.
    if path.is_dir() or path.suffix.lower() in MEDIA_SUFFIXES or (path.is_file() and not coco_output.may_replace(path)):
        raise BadRequest(
            f"--coco names a JSON file to write, which may replace only an earlier --coco file, not {path}."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
