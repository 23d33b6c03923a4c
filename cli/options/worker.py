"""`tinyspot worker`."""

from typing import Any

from cli.options.licence import add_licence


def add(commands: Any) -> None:
    worker = commands.add_parser("worker", help="run jobs and tasks until stopped, beside other machines or alone")
    worker.add_argument(
        "--local-only", action="store_true", help="with several machines: do only what needs this one's files"
    )
    add_licence(worker)
    worker.set_defaults(module="cli.commands.worker")
