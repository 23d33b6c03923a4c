"""`tinyspot study`."""

import shutil
import sys
from argparse import Namespace
from pathlib import Path

from base.errors import BadRequest
from cli.bar import task_bar
from cli.status import DONE, PARTLY_DONE
from storage.store import Store
from training.studies import cost
from workflows import tasks
from workflows.studies import results, studies, wording

GO_ON = "To go on, give the same command again."


def run(options: Namespace) -> int:
    if options.runs is not None and options.runs < 1:
        raise BadRequest("--runs must be 1 or more.")
    store = Store()
    design = studies.design_in(store, options.file)
    print(*cost.stated(design), sep="\n", flush=True)
    if options.cost:
        options.output.write(planned=len(design.trials), cost=cost.stated(design))
        return DONE
    if options.report:
        _check_target(options.report, options.overwrite)
    task_id = studies.start(store, design, by_command=True)
    try:
        with task_bar() as report:
            studies.perform_here(store, task_id, report, options.runs)
    except studies.Paused:
        ended = sum(each.has_ended for each in studies.runs_of(store, task_id))
        print(f"Stopped after {ended} of {len(design.trials)} runs. {GO_ON}")
        if not options.output.path:  # The file appears only with the whole study in it.
            options.output.write(planned=len(design.trials), ended=ended)
        return DONE
    except KeyboardInterrupt:
        print(f"Interrupted. {GO_ON}")
        raise
    warnings = _show(results.read(store, task_id))
    folder = tasks.folder_of(store, task_id)
    if options.report:
        shutil.copyfile(folder / results.REPORT, options.report)
    options.output.write_text((folder / results.FILE).read_text(encoding="utf-8"))
    for path in filter(None, (options.report, options.output.path)):
        print(f"Wrote {path}.")
    print("Curves, plots and tests are under Models > Studies: tinyspot serve")
    return PARTLY_DONE if warnings else DONE


def _check_target(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise BadRequest(f"{path} is a folder. Name the file to write.")
    if path.exists() and not overwrite:
        raise BadRequest(f"{path} exists. Choose another name, or add --overwrite.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _show(found: results.Results) -> list[str]:
    """Returns the warnings."""
    for warning in (warnings := wording.warnings(found)):
        print(warning, file=sys.stderr)
    print(wording.extent(found))
    for factor, sentences in wording.verdicts(found).items():
        print(factor, *sentences, sep="\n  ")
    print(*wording.notes(found), sep="\n")
    return warnings
