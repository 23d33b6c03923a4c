"""From the paths that a user names to the files worth reading."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from base.errors import BadRequest
from detector.photos import PHOTO_SUFFIXES
from detector.photos.limits import MAX_PHOTO_BYTES
from detector.video import VIDEO_SUFFIXES
from training.datasets.folder import MAX_FILES, MAX_FOLDER_DEPTH, is_clutter
from workflows.names import counted, printable

MEDIA_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES | {".gif"}
MAX_FILE_BYTES = 200 * 10**9
MAX_TELEMETRY_BYTES = 100 * 10**6
SUFFIXES_NAMED = 20
TOO_LARGE = f"the file is over the limit of {MAX_FILE_BYTES // 10**9} GB"


@dataclass
class Inputs:
    """`files` are (name, absolute path), and `refused` are (name, cause). A name is the path as the user knows it.

    `bytes` is what will be copied into the store, which videos are not. `skipped` counts the other files in the
    folders, by suffix.
    """

    files: list[tuple[str, Path]] = field(default_factory=list)
    refused: list[tuple[str, str]] = field(default_factory=list)
    bytes: int = 0
    skipped: Counter[str] = field(default_factory=Counter)

    def skipped_note(self) -> str | None:
        """Any of them could be a video under a suffix that is not known."""
        if not self.skipped:
            return None
        kinds = [f"{count:,} {suffix or 'with no suffix'}" for suffix, count in self.skipped.most_common()]
        listed = printable(", ".join(kinds[:SUFFIXES_NAMED] + ["and others"] * (len(kinds) > SUFFIXES_NAMED)))
        return f"Skipped {counted(self.skipped.total(), 'file')} of other types: {listed}. Add one by itself to try it."

    def none_found(self, where: str) -> BadRequest:
        return BadRequest(f"There are no photos or videos {where}. {self.skipped_note() or ''}".strip())


def base_name(name: str) -> str:
    return PurePath(name).name


def stem_of(name: str) -> str:
    """What a video's name shares with its .SRT file's."""
    return name.rpartition(".")[0].lower()


def gather(paths: Iterable[Path], data_folder: Path) -> Inputs:
    """A named file is always tried. In a folder, at any depth, only files that claim to be media are."""
    inputs = Inputs()
    seen: set[Path] = set()
    others: dict[Path, str] = {}

    def refuse(error: OSError) -> None:
        inputs.refused.append((printable(str(error.filename)), f"it cannot be read: {error.strerror}"))

    def take(path: Path) -> None:
        name = printable(str(path))
        if path.absolute() in seen:
            return
        seen.add(path.absolute())
        try:
            size = path.stat().st_size
        except OSError as error:
            refuse(error)
            return
        if not path.is_file():
            inputs.refused.append((name, "not an ordinary file"))
        elif size > MAX_FILE_BYTES:
            inputs.refused.append((name, TOO_LARGE))
        else:
            inputs.files.append((name, path.absolute()))
            inputs.bytes += 0 if path.suffix.lower() in VIDEO_SUFFIXES else min(size, MAX_PHOTO_BYTES)

    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112  (Path's raises where permission is denied)
            take(path)
            continue
        visited = {data_folder}
        for parent, folders, names in os.walk(path, onerror=refuse, followlinks=True):
            if (real := Path(parent).resolve()) in visited:
                folders.clear()
                continue
            visited.add(real)
            if len(Path(parent).parts) - len(path.parts) > MAX_FOLDER_DEPTH:
                inputs.refused.append((printable(parent), f"it is over the limit of {MAX_FOLDER_DEPTH} folders deep"))
                folders.clear()
                continue
            folders[:] = sorted(folder for folder in folders if not is_clutter(folder))
            for name in sorted(names, key=_turn):
                suffix = PurePath(name).suffix.lower()
                if is_clutter(name) or suffix == ".srt":  # Telemetry is read with its video.
                    continue
                if suffix in MEDIA_SUFFIXES:
                    take(Path(parent, name))
                else:
                    others[Path(parent, name).absolute()] = suffix
                if len(seen) > MAX_FILES:
                    raise BadRequest(
                        f"{printable(str(path))} is over the limit of {MAX_FILES:,} files. Add it in parts."
                    )
    inputs.skipped.update(suffix for path, suffix in others.items() if path not in seen)
    return inputs


def _turn(name: str) -> tuple[str, int, str]:
    """Numbered clips come in the order in which they are laid end to end, so that none pushes the later ones on."""
    counted = PurePath(name).suffix.lower() in VIDEO_SUFFIXES and re.match(r"\D*(?=\d)", name)
    return (counted[0], len(name), name) if counted else (name, 0, name)
