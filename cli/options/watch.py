"""`tinyspot watch`."""

import os
import re
from typing import Any

from cli.options.json_file import add_json
from cli.options.licence import add_licence
from detector.detail import DEFAULT_DETAIL, DEFAULT_RATE, LIVE_DETAILS, NATIVE


def add(commands: Any) -> None:
    watch = commands.add_parser("watch", help="follow RTSP or HTTP cameras, or add footage as it arrives in folders")
    given = re.split(r"\s+(?=\w+://)", os.environ.get("TINYSPOT_CAMERA", ""))
    watch.add_argument(
        "urls",
        nargs="*",
        default=given,
        metavar="URL_OR_FOLDER",
        help="default: TINYSPOT_CAMERA, which other users cannot see",
    )
    watch.add_argument(
        "--name",
        action="append",
        default=[],
        help="each camera's name, to which its zones belong (default: its host and port)",
    )
    watch.add_argument(
        "--collection", metavar="NAME", help='where to file the footage (default: "Live", or for a folder "My footage")'
    )
    watch.add_argument("--model", metavar="NAME_OR_FILE", help="a model's name or a checkpoint (default: yolo11n)")
    add_licence(watch)
    watch.add_argument("--detail", choices=LIVE_DETAILS, help=f"default: {NATIVE}, or for a folder {DEFAULT_DETAIL}")
    watch.add_argument(
        "--confidence", type=float, metavar="SCORE", help="the least for an alert (default: 0.25), or for a count"
    )
    watch.add_argument("--bell", action="store_true", help="ring the terminal's bell at each alert and alarm")
    watch.add_argument(
        "--notify",
        action="append",
        default=[],
        metavar="ADDRESS",
        help="send alerts and alarms to this Apprise address; can be repeated (default: TINYSPOT_NOTIFY)",
    )
    watch.add_argument("--notify-picture", action="store_true", help="attach the camera's picture to each alert")
    watch.add_argument("--trust", metavar="SHA256", help="accept the camera's new TLS certificate, by its fingerprint")
    add_json(watch, "a line for each alert or file")
    folder = watch.add_argument_group("folder")
    folder.add_argument("--rate", type=float, metavar="N", help=f"video frames a second (default: {DEFAULT_RATE:g})")
    folder.add_argument("--link", action="store_true", help="read videos where they are, and keep no copy")
    watch.set_defaults(module="cli.commands.watch")
