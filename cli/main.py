"""The command line. Each command's module is imported only when it runs, so `--help` is instant."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module, metadata

from cli.options import (
    audit,
    backup,
    collections,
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

# As Python ends after any exception.
UNFORESEEN = 1


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="tinyspot", description="Find tiny people in footage, and review each find.")
    top.add_argument("--version", action="version", version=f"tinyspot {metadata.version('tinyspot')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    footage, learning = (detect, watch, collections, import_labels, audit, export), (train, evaluate, study, models)
    for command in (serve, worker, *footage, *learning, backup, user):
        command.add(commands)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    from base import logs
    from base.errors import UserError
    from base.logs import log
    from storage.store import default_folder

    for address in getattr(options, "urls", []):
        if not os.path.isdir(address):  # noqa: PTH112  (Path's raises where permission is denied)
            logs.hide(address)
    with logs.logging_to(default_folder().expanduser().absolute(), options.command):
        # Without the arguments: a camera's address may be among them.
        log.info("tinyspot %s started", metadata.version("tinyspot"))
        try:
            return _run(options)
        except (UserError, OSError) as error:
            log.info("Refused: %s", str(error))  # A record must not keep the database open.
            print(f"tinyspot: {error}", file=sys.stderr)
            return FAILED
        except KeyboardInterrupt:
            return INTERRUPTED
        except Exception as error:  # noqa: BLE001
            log.exception("An unforeseen error stopped the command (%s).", type(error).__name__)
            return UNFORESEEN


def _run(options: argparse.Namespace) -> int:
    from cli import json_output

    with json_output.opened(options) as options.output:
        if getattr(options, "accept_licence", False):
            from models import licence

            licence.accept()
            print(licence.TERMS)
        # For `export`, --model is a filter.
        if (named := getattr(options, "model", None)) and "/" in "".join(named) and options.command != "export":
            from cli.progress import kept_from_hub

            options.model = kept_from_hub(named) if isinstance(named, str) else list(map(kept_from_hub, named))
        return int(import_module(options.module).run(options))
