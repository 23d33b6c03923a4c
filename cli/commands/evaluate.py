"""`tinyspot evaluate`."""

import shutil
import sys
from argparse import Namespace

from rich.console import Console
from rich.table import Column, Table

from base.errors import BadRequest
from cli.bar import task_bar
from cli.commands.collections import collection_ids
from cli.status import DONE, PARTLY_DONE
from storage.store import Store
from workflows import model_choice
from workflows.compare import running, task, wording
from workflows.compare.result import ComparisonRequest, ComparisonResult, as_json


def run(options: Namespace) -> int:
    store = Store()
    request = _request(store, options)
    folder = store.media.scratch_path()
    try:
        with task_bar() as report:
            result = running.run(store, request, folder, report)
        options.output.write_list(as_json(result))
        task.save_finished(store, request, result, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    for problem in result.problems:
        print(problem, file=sys.stderr)
    _show(result)
    return PARTLY_DONE if result.problems else DONE


def _request(store: Store, options: Namespace) -> ComparisonRequest:
    models = options.model or [model_choice.chosen(store, options.collection)]
    if options.dataset:
        dataset = str(options.dataset.absolute())
        return ComparisonRequest(models, None, dataset, options.detail, options.split, options.people, options.format)
    if options.split or options.people or options.format:
        raise BadRequest("--split, --people and --format go with a data set.")
    return ComparisonRequest(models, collection_ids(store, [options.collection])[0], detail=options.detail)


def _show(result: ComparisonResult) -> None:
    groups = [wording.groups(row) for row in result.rows]
    table = Table("", *(Column(row.model, justify="right", overflow="fold") for row in result.rows), box=None)
    for title, names in groups[0].items():
        table.add_row(title, style="bold")
        for name in names:
            table.add_row(f"  {name}", *(own[title][name] for own in groups))
    print(f"{result.name}: {wording.extent(result)}")
    Console(markup=False, emoji=False, highlight=False).print(table)
    warnings = [f"Warning: {line}" for line in wording.warnings(result)]
    print(*wording.verdicts(result), *warnings, *wording.notes(result), sep="\n")
    print("Curves and pictures are under Models > Compare: tinyspot serve")
