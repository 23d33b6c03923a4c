"""Data folders of each released format, and ways to compare what folders hold."""

import json
import os
import sqlite3
import zipfile
from contextlib import closing

from tests.faults.make_format import FORMATS

ARCHIVES = sorted(FORMATS.glob("*.zip"))
# How earlier versions put the same facts.
REWORDED = {"made-up on none": "made-up", "mark as off": "mark the box to fix", "interpolate": "fill in"}


def unpacked(archive, folder):
    """Returns the data folder, and what its own version showed of it."""
    with zipfile.ZipFile(archive) as zipped:
        zipped.extractall(folder)
    shown = (folder / "described.json").read_text("utf-8")
    for old, new in REWORDED.items():
        shown = shown.replace(f'"{old}"', f'"{new}"')
    return folder / "data", json.loads(shown)


def rows(database):
    """Every row of a SQLite file, by table."""
    with closing(sqlite3.connect(database)) as db:
        db.row_factory = lambda cursor, row: {
            name: value for (name, *_), value in zip(cursor.description, row, strict=True)
        }
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'")
        return {each["name"]: db.execute(f"SELECT * FROM {each['name']}").fetchall() for each in tables.fetchall()}


def files(folder):
    """The content of every file but locks, the log and a database's journals."""
    passed_over = (".lock", ".log", "-wal", "-shm")
    found = (path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(passed_over))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def count_files(folder):
    return sum(len(names) for *_, names in os.walk(folder))


def like(new, old):
    """`new`, less the fields that later versions have added."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: like(value, old[key]) for key, value in new.items() if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(like, new, old))
    return new
