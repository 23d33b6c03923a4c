"""Paths as they are typed."""

import os
from pathlib import Path

from base.errors import BadRequest


def out_path(typed: str) -> Path:
    """A name that ends in a slash is a folder to write into, and is made if need be. `Path` forgets the slash."""
    path = Path(typed)
    if typed.endswith(("/", os.sep)):
        if path.exists() and not path.is_dir():
            raise BadRequest(f"{path} is a file, not a folder.")
        path.mkdir(parents=True, exist_ok=True)
    return path
