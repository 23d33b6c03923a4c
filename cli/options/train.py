"""`tinyspot train`."""

from pathlib import Path
from typing import Any

from cli.options.import_labels import FORMATS
from cli.options.json_file import add_json
from cli.options.licence import add_licence

STARTERS = ("visdrone", "hit-uav", "tinyperson")


def add(commands: Any) -> None:
    command = commands.add_parser("train", help="train a model on the complete frames, or on a data set")
    command.add_argument("--minutes", type=float, metavar="N", help="of training (default: the recipe's)")
    command.add_argument("--out", type=Path, metavar="FILE", help="also write the model here")
    command.add_argument("--overwrite", action="store_true", help="replace whatever file --out names")
    command.add_argument("--recipe", metavar="NAME_OR_FILE", help="quick (the default), full, or a YAML file")
    command.add_argument("--model", metavar="NAME_OR_FILE", help="what to start from (default: the model in use)")
    add_licence(command)
    command.add_argument("--drop-blurred", action="store_true", help="leave out blurred pictures, and list them")
    command.add_argument("--seed", type=int, metavar="N", help="default: the recipe's")
    command.add_argument("--resume", action="store_true", help="go on with the last training that was interrupted")
    add_json(command)
    data = command.add_argument_group("data", "By default, the complete frames of every collection.")
    data.add_argument("--collection", action="append", metavar="NAME", help="only this one; repeat it for more")
    data.add_argument("--dataset", type=Path, metavar="DIR", help="a folder or zip of labelled pictures instead")
    data.add_argument("--val", type=Path, metavar="DIR", help="to stop on; then all of --dataset trains")
    data.add_argument("--test", type=Path, metavar="DIR", help="to compare old and new on")
    data.add_argument("--people", action="append", metavar="CLASS", help="as for import (default: by name)")
    data.add_argument("--format", choices=FORMATS, help="which to read, where the files fit several")
    data.add_argument("--starter", choices=STARTERS, help="a public set: downloaded, unless --dataset has a copy")
    data.add_argument("--accept-terms", action="store_true", help="of the starter set; without this they are shown")
    command.set_defaults(module="cli.commands.train")
