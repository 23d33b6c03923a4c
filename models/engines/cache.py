"""Cached parts of an engine, in archives, whose checksums show damage."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from base.files import atomic_write
from base.zips import DAMAGED_ZIP


def read_parts(path: Path) -> list[bytes]:
    """Nothing, where the archive is missing or damaged."""
    with suppress(OSError, *DAMAGED_ZIP), zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist()]
    return []


def write_parts(path: Path, parts: Sequence[bytes]) -> None:
    with atomic_write(path, concurrent=True) as partial, zipfile.ZipFile(partial, "w") as archive:
        for number, part in enumerate(parts):
            archive.writestr(str(number), part)
