"""Where `--json` may write."""

import json
from collections.abc import Set
from pathlib import Path

from base.errors import BadRequest


def check_json_target(path: Path, what: str, keys: Set[str]) -> None:
    """Before the work. `--json annotations.json` is an easy slip, and must not cost the labels.

    It may replace only an earlier `what`, which is a list of rows that all have these `keys`.
    """
    if path.is_dir() or (path.is_file() and not _has_rows(path.read_bytes(), keys)):
        raise BadRequest(f"--json names the file to write, and {path} exists and is not an earlier {what}.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _has_rows(content: bytes, keys: Set[str]) -> bool:
    try:
        rows = json.loads(content or b"[]")
        return isinstance(rows, list) and all(keys <= set(row) for row in rows)
    except (ValueError, TypeError):
        return False
