"""`tinyspot evaluate`."""

from pathlib import Path
from typing import Any

from cli.options.import_labels import FORMATS
from cli.options.json_file import add_json
from cli.options.licence import add_licence
from detector.detail import DEFAULT_DETAIL, DETAILS


def add(commands: Any) -> None:
    command = commands.add_parser("evaluate", help="score and compare models on labelled pictures")
    data = command.add_mutually_exclusive_group(required=True)
    data.add_argument("dataset", nargs="?", type=Path, metavar="DATASET", help="a folder, a zip, or one label file")
    data.add_argument("--collection", metavar="NAME", help="its complete frames, instead of a data set")
    command.add_argument(
        "--model", action="append", metavar="NAME_OR_FILE", help="repeat it to compare (default: the model in use)"
    )
    add_licence(command)
    command.add_argument("--detail", choices=DETAILS, default=DEFAULT_DETAIL, help="default: %(default)s")
    add_json(command, "the figures, one row a model,")
    dataset = command.add_argument_group("data set")
    dataset.add_argument(
        "--split", choices=("train", "val", "test", "all"), help="of a set in parts (default: test, or else val)"
    )
    dataset.add_argument("--people", action="append", metavar="CLASS", help="as for import (default: by name)")
    dataset.add_argument("--format", choices=FORMATS, help="which to read, where the folder holds several")
    command.set_defaults(module="cli.commands.evaluate")
