"""`--accept-licence`, for each command that takes a model."""

from argparse import ArgumentParser


def add_licence(command: ArgumentParser) -> None:
    command.add_argument(
        "--accept-licence",
        "--accept-license",
        action="store_true",
        help="of the YOLO-NAS weights, once for this machine; without this it is shown",
    )
