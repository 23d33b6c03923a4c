"""`tinyspot collections`."""

from typing import Any

from cli.options.json_file import add_json_to_actions


def add(commands: Any) -> None:
    command = commands.add_parser("collections", help="list, rename or delete collections, or say what one is for")
    command.set_defaults(module="cli.commands.collections", action="list")
    actions = command.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="the collections and their counts (the default)")
    rename = actions.add_parser("rename", help="give a collection another name")
    rename.add_argument("name", metavar="NAME")
    rename.add_argument("new_name", metavar="NEW_NAME")
    purpose = actions.add_parser("purpose", help="say whether a collection is for finding people or for making labels")
    purpose.add_argument("name", metavar="NAME")
    purpose.add_argument("purpose", choices=("people", "labels"), help="it decides what the app's pages lead to")
    delete = actions.add_parser("delete", help="delete a collection with its verdicts, for good")
    delete.add_argument("name", metavar="NAME")
    delete.add_argument("--yes", action="store_true", help="without this, it only says what would be lost")
    add_json_to_actions(command, actions)
