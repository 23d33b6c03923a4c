"""`tinyspot import`."""

from pathlib import Path
from typing import Any

from cli.options.json_file import add_json

FORMATS = (
    *("coco", "voc", "mot", "visdrone", "yolo", "cvat", "label-studio", "labelme", "voc-from-0", "voc-from-1"),
    *("mot-from-0", "mot-from-1", "mot-visdrone", "yolo-plain", "yolo-track-last", "yolo-track-second"),
)


def add(commands: Any) -> None:
    command = commands.add_parser("import", help="add pictures with their labels")
    command.add_argument("dataset", type=Path, metavar="DATASET", help="a folder, a zip, or one label file")
    command.add_argument("--verified", action="store_true", help="store complete frames, not labels to check")
    command.add_argument(
        "--people", action="append", metavar="CLASS", help="a class of people; repeat it for more (default: by name)"
    )
    command.add_argument("--collection", metavar="NAME", help="where to file it (default: the data set's name)")
    command.add_argument("--format", choices=FORMATS, help="which to read, where the files fit several")
    command.add_argument(
        "--replace-confirmed",
        action="store_true",
        help="remove or change what earlier imports verified on the same pictures, in every collection",
    )
    command.add_argument("--dry-run", action="store_true", help="show what is there, and store nothing")
    add_json(command)
    command.set_defaults(module="cli.commands.import_labels")
