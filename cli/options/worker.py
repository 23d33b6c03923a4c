"""`tinyspot worker`."""

from typing import Any


def add(commands: Any) -> None:
    worker = commands.add_parser("worker", help="run jobs and tasks until stopped, beside other machines or alone")
    worker.add_argument(
        "--local-only", action="store_true", help="with several machines: do only what needs this one's files"
    )
    worker.set_defaults(module="cli.worker")
