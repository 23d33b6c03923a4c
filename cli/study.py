"""`tinyspot study`."""

from argparse import Namespace

from cli.bar import task_bar
from cli.status import DONE
from storage.store import Store
from training.studies import cost
from training.studies.design import read_study
from workflows.studies import studies


def run(options: Namespace) -> int:
    store = Store()
    design = studies.design(
        store,
        read_study(options.file.open("rb"), options.file.name),
        lambda text: (options.file.parent / text).absolute(),
    )
    print(*cost.stated(design), sep="\n")
    try:
        with task_bar() as report:
            studies.perform_here(store, studies.start(store, design, True), report, options.runs)
    except studies.Paused:
        print("Paused")
    return DONE
