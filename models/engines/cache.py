"""Cached parts of an engine, in archives, whose checksums show damage."""

import uuid
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from base.zips import DAMAGED_ZIP


def read_parts(path: Path) -> list[bytes]:
    """Nothing, where the archive is missing or damaged."""
    with suppress(OSError, *DAMAGED_ZIP), zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist()]
    return []


def write_parts(path: Path, parts: Sequence[bytes]) -> None:
    partial = path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for number, part in enumerate(parts):
                archive.writestr(str(number), part)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
