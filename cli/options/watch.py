"""`tinyspot watch`."""

import os
import re
from typing import Any

from cli.options.licence import add_licence
from detector.detail import LIVE_DETAILS, NATIVE


def add(commands: Any) -> None:
    watch = commands.add_parser("watch", help="follow RTSP or HTTP cameras, and store the people that they see")
    given = re.split(r"\s+(?=\w+://)", os.environ.get("TINYSPOT_CAMERA", ""))
    watch.add_argument(
        "urls", nargs="*", default=given, metavar="URL", help="default: TINYSPOT_CAMERA, which other users cannot see"
    )
    watch.add_argument(
        "--name",
        action="append",
        default=[],
        help="each camera's name, to which its zones belong (default: its host and port)",
    )
    watch.add_argument("--collection", metavar="NAME", help='where to file the footage (default: "Live")')
    watch.add_argument("--model", metavar="NAME_OR_FILE", help="a model's name or a checkpoint (default: yolo11n)")
    add_licence(watch)
    watch.add_argument("--detail", choices=LIVE_DETAILS, default=NATIVE, help="default: %(default)s")
    watch.add_argument(
        "--confidence", type=float, default=0.25, metavar="SCORE", help="the least for an alert (default: %(default)s)"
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
    watch.set_defaults(module="cli.commands.watch")
