"""Small texts kept inside a PyTorch checkpoint, which is a zip archive. PyTorch passes over them."""

import zipfile
import zlib
from pathlib import Path

TUNING = "tinyspot-tuning.json"
OPTIMIZE = "tinyspot-optimize"  # Stock weights that become the optimized network as they are loaded.
BASE = "tinyspot-base"  # The kind of a tuned model's base network.
LONGEST = 10_000


def add_note(checkpoint: Path, name: str, text: str) -> None:
    with zipfile.ZipFile(checkpoint, "a") as archive:
        # A ZipInfo has a fixed date, so the same weights keep the same hash.
        archive.writestr(zipfile.ZipInfo(_member(archive, name)), text)


def read_note(checkpoint: Path, name: str) -> bytes | None:
    """None too for a file that is damaged or no checkpoint: loading it names the cause."""
    try:
        with zipfile.ZipFile(checkpoint) as archive, archive.open(_member(archive, name)) as note:
            return note.read(LONGEST)
    except (OSError, LookupError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        return None


def _member(archive: zipfile.ZipFile, name: str) -> str:
    """PyTorch refuses an archive with a member outside its one folder."""
    return f"{archive.namelist()[0].partition('/')[0]}/{name}"
