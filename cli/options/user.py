"""`tinyspot user`."""

from typing import Any

from cli.options.json_file import add_json_to_actions


def add(commands: Any) -> None:
    command = commands.add_parser("user", help="manage the accounts that a shared server needs")
    command.set_defaults(module="cli.commands.user", action="list")
    actions = command.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="the accounts and their roles (the default)")

    def action(name: str, about: str) -> Any:
        parser = actions.add_parser(name, help=about, description=about)
        parser.add_argument("name", metavar="NAME")
        return parser

    new = action("add", "add an account; the password is prompted for, or read from standard input")
    new.add_argument("--admin", action="store_true", help="it may also add models, train, delete and use folders")
    action("password", "change a password, and sign the account out everywhere")
    action("role", "change a role, and sign the account out everywhere").add_argument(
        "role", choices=("reviewer", "admin")
    )
    action("remove", "remove an account; its verdicts stay")
    add_json_to_actions(command, actions)
