"""`tinyspot study`."""

from pathlib import Path
from typing import Any

from cli.options.json_file import add_json
from cli.options.licence import add_licence


def add(commands: Any) -> None:
    command = commands.add_parser("study", help="find out which training choices matter, by training with each")
    command.add_argument("file", type=Path, metavar="FILE", help="the study, as YAML; give it again to go on")
    command.add_argument("--cost", action="store_true", help="check the file, state the cost, and stop")
    command.add_argument("--runs", type=int, metavar="N", help="stop after this many more runs")
    command.add_argument("--report", type=Path, metavar="FILE", help="also write the HTML report here")
    add_json(command, "every run and the analysis")
    command.add_argument("--overwrite", action="store_true", help="replace the files that --report and --json name")
    add_licence(command)
    command.set_defaults(module="cli.commands.study")
