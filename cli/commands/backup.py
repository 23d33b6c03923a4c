"""`tinyspot backup`, `restore` and `check`."""

import sys
from argparse import Namespace

from cli.bar import task_bar
from cli.paths import out_path
from cli.status import DONE, PARTLY_DONE
from storage.store import default_folder
from workflows.backup import checking, contents, restoring, saving
from workflows.names import counted, printable

REPAIR = "Adding a photo or video again repairs it, and keeps its verdicts."


def run(options: Namespace) -> int:
    problems = {"backup": _backup, "restore": _restore, "check": _check}[options.command](options)
    for problem in problems:
        print(printable(problem), file=sys.stderr)
    return PARTLY_DONE if problems else DONE


def _backup(options: Namespace) -> list[str]:
    store = contents.existing_store()
    with task_bar() as report:
        saved = saving.back_up(store, out_path(options.out), options.overwrite, not options.skip_linked, report)
    print(f"Wrote {saved.path} ({saved.path.stat().st_size / 1e6:,.1f} MB): {saved.manifest.summary}.")
    if saved.linked:
        choice = "Only their judged frames are in it." if options.skip_linked else "--skip-linked leaves them out."
        print(f"Linked videos, which were added from a folder and are read from there: {saved.linked:,}. {choice}")
    if saved.unfinished:
        print(f"Not yet detected, so add them again after a restore: {counted(saved.unfinished, 'file')}.")
    if saved.manifest.lacks:
        print(f"Missing or damaged, and so not whole in it: {counted(len(saved.manifest.lacks), 'file')}. {REPAIR}")
    counts = {"bytes": saved.path.stat().st_size, "linked": saved.linked, "unfinished": saved.unfinished}
    file = printable(str(saved.path))
    options.output.write(file=file, summary=saved.manifest.summary, **counts, problems=saved.manifest.lacks)
    return saved.manifest.lacks


def _restore(options: Namespace) -> list[str]:
    folder = default_folder().expanduser().resolve()
    with task_bar() as report:
        done = restoring.restore(options.file, folder, options.replace, report)
    print(f"Restored {folder} from {done.file}, made on {done.manifest.made_at:%Y-%m-%d at %H:%M}.")
    print(f"It holds {printable(done.manifest.summary)}.")
    if done.aside:
        print(f"What was there before is in {done.aside}. Delete it when you no longer need it.")
    if done.stopped:
        print(f"Unfinished at the time, and now cancelled: {counted(done.stopped, 'file or task', 'files and tasks')}.")
    if done.manifest.lacks:
        print(f"Missing or damaged already at the time: {counted(len(done.manifest.lacks), 'file')}. {REPAIR}")
    paths = {"file": done.file, "folder": folder, "set_aside": done.aside}
    options.output.write(
        **{name: path and printable(str(path)) for name, path in paths.items()},
        made_at=done.manifest.made_at,
        summary=done.manifest.summary,
        cancelled=done.stopped,
        problems=done.manifest.lacks,
    )
    return done.manifest.lacks


def _check(options: Namespace) -> list[str]:
    store = contents.existing_store()
    with task_bar() as report:
        found = checking.check(store, not options.skip_linked, report)
    print(f"Checked {store.folder}: {found.summary}.")
    if found.problems:
        print(f"The database is sound. Missing or damaged: {counted(len(found.problems), 'file')}. {REPAIR}")
    else:
        print("All is sound.")
    options.output.write(folder=printable(str(store.folder)), summary=found.summary, problems=found.problems)
    return found.problems
