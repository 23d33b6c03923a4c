"""`--json`, for each command that reports."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from typing import Any

STANDARD_OUTPUT = "-"


def _file(text: str) -> str:
    if "://" in text or not text:
        raise ArgumentTypeError("it takes the file to write, so without one it comes last")
    return text


def _file_before_action(text: str) -> str:
    """`models --json list` means the action. Any other action has arguments, which would not parse."""
    return STANDARD_OUTPUT if text == "list" else _file(text)


def add_json(command: ArgumentParser, what: str = "the result", **settings: Any) -> None:
    about = f"write {what} here as JSON; - or no FILE is standard output"
    command.add_argument(
        "--json", nargs="?", const=STANDARD_OUTPUT, metavar="FILE", help=about, **{"type": _file, **settings}
    )


def add_json_to_actions(command: ArgumentParser, actions: Any) -> None:
    """It may stand before the action or after it."""
    add_json(command, type=_file_before_action)
    for action in actions.choices.values():
        add_json(action, default=SUPPRESS)
