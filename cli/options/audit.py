"""`tinyspot audit`."""

from pathlib import Path
from typing import Any

from cli.options.detect import add_model
from cli.options.import_labels import FORMATS
from cli.options.json_file import add_json


def add(commands: Any) -> None:
    command = commands.add_parser("audit", help="rank the labels that look wrong or missing")
    command.add_argument("dataset", type=Path, metavar="DATASET", help="a folder, a zip, or one label file")
    add_json(command, "the suspects, most suspect first,")
    command.add_argument("--people", action="append", metavar="CLASS", help="as for import (default: by name)")
    command.add_argument("--collection", metavar="NAME", help="where to file it (default: the data set's name)")
    command.add_argument("--format", choices=FORMATS, help="which to read, where the folder holds several")
    add_model(command)
    command.set_defaults(module="cli.commands.audit")
