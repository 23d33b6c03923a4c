"""Keep other users of the machine out of the data folder."""

import stat
from contextlib import suppress
from pathlib import Path

from storage.errors import StorageError


def make_private(folder: Path) -> None:
    """Create the folder, or close one that was made by hand. Nobody reaches what is inside a closed folder."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (mode := folder.stat().st_mode) & (stat.S_IRWXG | stat.S_IRWXO):
        return
    # The sticky bit marks a folder like /tmp, which everyone needs.
    if not mode & stat.S_ISVTX:
        with suppress(PermissionError):
            folder.chmod(0o700)
            return
    # What is left is another user's folder. Sharing it with a group was its owner's choice.
    if mode & stat.S_IRWXO:
        raise StorageError(f"Every user of this machine can open {folder}. Set TINYSPOT_DATA to a folder inside it.")
