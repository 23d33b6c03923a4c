"""`tinyspot models`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cli.options.json_file import add_json_to_actions


def _add_places(action: ArgumentParser) -> None:
    action.add_argument("--collection", action="append", default=[], metavar="NAME", help="repeat it for more")
    action.add_argument("--default", action="store_true", help="for every collection with no model of its own")


def add(commands: Any) -> None:
    command = commands.add_parser("models", help="list, adopt, roll back, export or delete models")
    command.set_defaults(module="cli.commands.models", action="list")
    actions = command.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="the models, and where each is used (the default)")
    actions.add_parser("show", help="a model's origin, data and scores").add_argument("name", metavar="NAME")
    adopt = actions.add_parser("adopt", help="use a model for footage that is added from now on")
    adopt.add_argument("name", metavar="NAME_OR_FILE")
    _add_places(adopt)
    adopt.add_argument("--anyway", action="store_true", help="though it has not proved better on held-out frames")
    _add_places(actions.add_parser("rollback", help="go back to the model used before"))
    learning = actions.add_parser("learning", help="whether a collection learns from its verdicts")
    learning.add_argument("state", choices=("on", "off"))
    learning.add_argument("--collection", action="append", required=True, metavar="NAME", help="repeat it for more")
    export = actions.add_parser("export", help="write a model as a checkpoint, or for ONNX or OpenVINO")
    export.add_argument("name", metavar="NAME_OR_FILE")
    export.add_argument("out", type=Path, metavar="OUT", help="a file for pt; otherwise a folder")
    export.add_argument("--format", choices=("pt", "onnx", "openvino"), required=True)
    export.add_argument("--overwrite", action="store_true", help="replace an earlier export")
    actions.add_parser("delete", help="delete a trained or uploaded model").add_argument("name", metavar="NAME")
    add_json_to_actions(command, actions)
