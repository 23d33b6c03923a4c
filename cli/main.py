"""The command line. Each command's module is imported only when it runs, so `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module, metadata

from cli.options import (
    audit,
    backup,
    detect,
    evaluate,
    export,
    import_labels,
    models,
    serve,
    study,
    train,
    user,
    watch,
    worker,
)
from cli.status import FAILED, INTERRUPTED


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="tinyspot", description="Find tiny people in footage, and review each find.")
    top.add_argument("--version", action="version", version=f"tinyspot {metadata.version('tinyspot')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    footage, learning = (detect, watch, import_labels, audit, export), (train, evaluate, study, models)
    for command in (serve, worker, *footage, *learning, backup, user):
        command.add(commands)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    from base.errors import UserError

    try:
        if getattr(options, "accept_licence", False):
            from models import licence

            licence.accept()
            print(licence.TERMS)
        return int(import_module(options.module).run(options))
    except (UserError, OSError) as error:
        print(f"tinyspot: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
