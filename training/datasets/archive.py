"""Unpack a zip, within its folder and within limits. Links in it become plain files."""

import shutil
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from base.zips import DAMAGED_ZIP, ZipOverLimit, open_zip
from training.datasets.folder import MAX_FILES, MAX_FOLDER_DEPTH, is_clutter
from training.datasets.model import DatasetError

_UTF8_NAME = 0x800


def unpack(archive: Path, folder: Path) -> None:
    """Every entry is checked before the first is written. `folder` must exist and be empty."""
    try:
        with open_zip(archive, MAX_FILES) as zipped:
            entries = zipped.infolist()
            _check_room(sum(entry.file_size for entry in entries), shutil.disk_usage(folder).free)
            named = [(entry, _parts(entry)) for entry in entries]
            _check_folders(parts for _, parts in named)
            for entry, parts in named:
                if not parts or entry.filename.endswith(("/", "\\")) or any(map(is_clutter, parts)):
                    continue
                target = folder.joinpath(*parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                # zipfile stops at the size that the entry declares, which is what was checked.
                with zipped.open(entry) as source, target.open("xb") as file:
                    shutil.copyfileobj(source, file)
    except FileExistsError as error:
        raise DatasetError(f"The zip holds {Path(error.filename).name!r} twice.") from error
    except ZipOverLimit as error:
        raise DatasetError(f"The zip is refused: {error}. Unpack it yourself and import the folder.") from error
    except DAMAGED_ZIP as error:
        raise DatasetError("The zip is cut short or damaged, or is not a zip.") from error
    except OSError as error:
        raise DatasetError(f"The zip cannot be unpacked: {error.strerror}.") from error


def _check_room(total: int, free_bytes: int) -> None:
    if total > free_bytes:
        raise DatasetError(f"The zip expands to {total // 10**6:,} MB, and {free_bytes // 10**6:,} MB of disk is free.")


def _check_folders(paths: Iterable[tuple[str, ...]]) -> None:
    """Folders take room too, and one entry can name many."""
    folders: set[tuple[str, ...]] = set()
    for parts in paths:
        folders.update(parts[:end] for end in range(1, len(parts)))
        if len(folders) > MAX_FILES:
            raise DatasetError(f"The zip is over the limit of {MAX_FILES:,} folders.")


def _parts(entry: zipfile.ZipInfo) -> tuple[str, ...]:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return parts_inside(name)


def parts_inside(name: str) -> tuple[str, ...]:
    """The parts of a path, with either kind of slash, that cannot leave the folder it is joined to."""
    path = PureWindowsPath(name)
    if len(path.parts) > MAX_FOLDER_DEPTH + 1:
        raise DatasetError(
            f"It is refused, because {name[:200]!r} is over the limit of {MAX_FOLDER_DEPTH} folders deep."
        )
    if path.anchor or ".." in path.parts or any(PureWindowsPath(part).drive for part in path.parts):
        raise DatasetError(f"It is refused, because {name[:200]!r} points outside its folder.")
    return path.parts
