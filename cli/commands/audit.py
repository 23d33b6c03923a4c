"""`tinyspot audit`."""

import sys
from argparse import Namespace

from base.errors import BadRequest
from cli.bar import task_bar
from cli.progress import follow, prepare_models
from cli.status import DONE, PARTLY_DONE
from storage.store import Store
from workflows import model_choice
from workflows.audit import progress, queue, running
from workflows.exchange import importing, summary
from workflows.names import printable
from workflows.worker.supervisor import supervised_worker

CAPTURES_SHOWN = 10


def run(options: Namespace) -> int:
    store = Store()
    with supervised_worker(store) as worker_broken:
        with importing.open_dataset(store, options.dataset, options.format) as dataset:
            found = summary.found_in(dataset)
            collection = options.collection or dataset.name
            people = options.people or found.likely_people
            print(found.headline, *summary.classes(found, people), sep="\n")
            try:
                importing.check_people(dataset, people)
            except BadRequest as error:
                raise BadRequest(f"{error} Name each with --people CLASS.") from error
            models = prepare_models(model_choice.wanted(store, options.model, collection))
            with task_bar() as report:
                done = importing.store_dataset(store, dataset, collection, people, False, report)
        problems = [*found.problems, *(printable(str(problem)) for problem in done.problems)]
        for problem in problems:
            print(problem, file=sys.stderr)
        for line in summary.earlier_labels(done):
            print(line)
        job = follow(store, running.start_model(store, done.collection_id, models, options.detail), worker_broken)
    with task_bar() as report:
        running.finish(store, job, report)
    if options.output:
        options.output.write_list(queue.as_json(store, done.collection_id, done.frames))
    if result := progress.summary(store, done.collection_id):
        _show(result)
    return PARTLY_DONE if problems or job.problems else DONE


def _show(result: progress.Summary) -> None:
    def by_kind(counts: dict[str, int]) -> str:
        return ", ".join(f"{counts.get(kind.name, 0):,} {kind.name}" for kind in result.kinds)

    print(result.headline)
    print(f"  {by_kind({kind.name: sum(kind.suspects.values()) for kind in result.kinds})}")
    if len(result.captures) > 1:
        print("By flight or day, worst first:")
        for capture in result.captures[:CAPTURES_SHOWN]:
            print(f"  {capture.name}: {by_kind(capture.suspects)}")
    for note in result.notes:
        print(note)
    if settled := sum(sum(kind.suspects.values()) - kind.open for kind in result.kinds):
        print(f"Checked before, and not listed again: {settled:,}.")
    print("The audit changed no label. Check the suspects under Labels > Audit: tinyspot serve")
