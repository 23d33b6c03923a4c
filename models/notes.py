"""Small texts kept inside a PyTorch checkpoint, which is a zip archive. PyTorch passes over them."""

import zipfile
from pathlib import Path

from base.zips import DAMAGED_ZIP, ZipOverLimit, open_zip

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
        with open_zip(checkpoint) as archive, archive.open(_member(archive, name)) as note:
            return note.read(LONGEST)
    except (OSError, LookupError, RuntimeError, ZipOverLimit, *DAMAGED_ZIP):
        return None


def _member(archive: zipfile.ZipFile, name: str) -> str:
    """PyTorch refuses an archive with a member outside its one folder."""
    return f"{archive.namelist()[0].partition('/')[0]}/{name}"
