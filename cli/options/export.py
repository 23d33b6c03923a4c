"""`tinyspot export`."""

from argparse import ArgumentTypeError
from datetime import date, time
from pathlib import Path
from typing import Any

from cli.options.json_file import add_json
from detector.people import COLOURS, FACINGS, POSTURES

FORMATS = (
    "coco",
    "yolo",
    "voc",
    "mot",
    "csv",
    "crops",
    "events",
    "geojson",
    "kml",
    "gpx",
    "report",
    "gaps",
    "gaps-kml",
)


def day(text: str) -> date:
    return date.fromisoformat(text)


def hour(text: str) -> time:
    return time.fromisoformat(text.zfill(5))


def confidence(text: str) -> float:
    if not 0 <= (score := float(text)) <= 1:
        raise ArgumentTypeError("a confidence is from 0 to 1")
    return score


def seconds(text: str) -> float:
    if not (value := float(text)) >= 0:
        raise ArgumentTypeError("a length is 0 s or more")
    return value


def add(commands: Any) -> None:
    command = commands.add_parser("export", help="write verified labels, a list of people or events, or a map")
    command.add_argument("out", metavar="OUT", help="a folder or .zip; a file for csv, events and map formats")
    command.add_argument("--format", choices=FORMATS, required=True)
    command.add_argument("--corrected", action="store_true", help="all of an imported set, with the fixes so far")
    command.add_argument("--split", action="store_true", help="into train, val and test, 70/15/15, by capture")
    command.add_argument("--one-per-track", action="store_true", help="in csv and crops, one box of each track")
    command.add_argument("--keep-gps", action="store_true", help="leave the position and other metadata in pictures")
    command.add_argument("--overwrite", action="store_true", help="replace an earlier export")
    command.add_argument(
        "--ground-offset",
        type=float,
        metavar="METRES",
        help="how far the ground lies above the take-off point (default: as saved on the Map page)",
    )
    command.add_argument("--terrain", type=Path, metavar="GEOTIFF", help="a terrain model, in place of the saved one")
    add_json(command)
    only = command.add_argument_group("filters", "In a label format these choose frames, which keep all their boxes.")
    only.add_argument("--collection", metavar="NAME")
    only.add_argument("--source", metavar="NAME", help="one photo or video")
    only.add_argument("--verdict", choices=("confirmed", "rejected", "unsure", "waiting", "disputed", "loose"))
    only.add_argument("--frame-state", choices=("untouched", "partial", "complete"))
    for end in ("min", "max"):
        only.add_argument(f"--{end}-score", type=confidence, metavar="N")
        only.add_argument(f"--{end}-size", type=float, metavar="PX")
    only.add_argument("--posture", choices=POSTURES)
    only.add_argument("--facing", choices=FACINGS)
    for part in ("upper", "lower"):
        only.add_argument(f"--{part}", choices=COLOURS, metavar="COLOUR", help=f"of the {part} clothing: %(choices)s")
    only.add_argument("--reviewer", metavar="NAME")
    only.add_argument("--model", metavar="NAME")
    only.add_argument("--from", dest="first_day", type=day, metavar="YYYY-MM-DD")
    only.add_argument("--until", dest="last_day", type=day, metavar="YYYY-MM-DD")
    only.add_argument("--from-time", type=hour, metavar="HH:MM")
    only.add_argument("--until-time", type=hour, metavar="HH:MM")
    only.add_argument("--min-seconds", type=seconds, default=0, metavar="N", help="in events, the shortest stay")
    only.add_argument("--only-down", action="store_true", help="in events, only people who were down")
    command.set_defaults(module="cli.commands.export")
