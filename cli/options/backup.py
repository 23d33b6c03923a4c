"""`tinyspot backup`, `restore` and `check`."""

from pathlib import Path
from typing import Any

from cli.options.json_file import add_json


def add(commands: Any) -> None:
    backup = commands.add_parser("backup", help="write the verdicts, footage and models into one file")
    backup.add_argument("out", metavar="OUT", help="a file, or a folder such as backups/ to put a dated file in")
    backup.add_argument("--overwrite", action="store_true", help="replace an earlier backup")

    restore = commands.add_parser("restore", help="make the data folder from a backup")
    restore.add_argument("file", type=Path, metavar="FILE", help="a backup, or a folder for the latest one in it")
    restore.add_argument("--replace", action="store_true", help="set aside what the data folder holds now")

    check = commands.add_parser("check", help="verify the database, and the hash of every file")
    for command in (backup, check):
        command.add_argument("--skip-linked", action="store_true", help="leave out videos that are in your own folders")
    for command in (backup, restore, check):
        add_json(command)
        command.set_defaults(module="cli.commands.backup")
