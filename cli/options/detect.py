"""`tinyspot detect`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cli.options.json_file import add_json
from cli.options.licence import add_licence
from detector.detail import DEFAULT_DETAIL, DEFAULT_RATE, DETAILS
from workflows.names import seconds


def add_model(command: ArgumentParser) -> None:
    command.add_argument(
        "--model",
        metavar="NAME_OR_FILE",
        help="a model's name, a checkpoint, or OWNER/REPOSITORY on Hugging Face (default: the collection's)",
    )
    add_licence(command)
    command.add_argument("--detail", choices=DETAILS, default=DEFAULT_DETAIL, help="default: %(default)s")


def add(commands: Any) -> None:
    detect = commands.add_parser("detect", help="add files or folders, find the people, and store them")
    detect.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    add_model(detect)
    detect.add_argument("--collection", metavar="NAME", help='where to file the footage (default: "My footage")')
    detect.add_argument("--coco", type=Path, metavar="FILE", help="also write the proposals as a COCO data set")
    add_json(detect, "each file's outcome and count")
    video = detect.add_argument_group("video")
    pace = video.add_mutually_exclusive_group()
    pace.add_argument(
        "--rate", type=float, default=DEFAULT_RATE, metavar="N", help="frames a second (default: %(default)g)"
    )
    pace.add_argument("--every-frame", action="store_true", help="analyse every frame")
    video.add_argument("--start", type=seconds, default=0, metavar="TIME", help="from this far in, as 90 or 1:30")
    video.add_argument("--end", type=seconds, metavar="TIME", help="up to this far in")
    detect.set_defaults(module="cli.commands.detect")
