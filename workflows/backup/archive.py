"""A backup's file: a zip with no compression, whose manifest has the hash of every other file in it."""

import hashlib
import shutil
import zipfile
from pathlib import Path
from typing import Literal

from pathvalidate import is_valid_filepath
from pydantic import AwareDatetime, BaseModel

from base.errors import BadRequest, UserError
from base.files import flush
from storage.errors import StorageError
from storage.store import DATABASE
from workflows.backup.contents import FOLDERS
from workflows.tasks import Report

MANIFEST = "tinyspot-backup.json"
_CHUNK_BYTES = 2**20


class Manifest(BaseModel):
    """`lacks` has a line for each file that was missing or damaged at the time."""

    layout: Literal[1] = 1
    made_at: AwareDatetime
    summary: str
    lacks: list[str]
    files: dict[str, str]


class Unfit(UserError):
    """Why a file cannot be restored."""


def require_room(folder: Path, size: int) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise StorageError(f"Not enough disk space: {size / 1e6:,.0f} MB needed, {free / 1e6:,.0f} MB free.")


def add(zipped: zipfile.ZipFile, name: str, path: Path) -> str:
    """Returns the hash of what was written."""
    entry, digest = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False), hashlib.sha256()
    entry.external_attr = 0o100600 << 16  # Private too when unzipped by hand.
    with path.open("rb") as file, zipped.open(entry, "w") as copy:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
            copy.write(chunk)
    return digest.hexdigest()


def unpack(archive: Path, folder: Path, report: Report) -> Manifest:
    """Into an empty folder. Every name and size is checked before the first file is written."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            manifest, total = _checked(zipped, archive.stat().st_size)
            require_room(folder, total)
            for place, (name, sha256) in enumerate(manifest.files.items()):
                report(place / len(manifest.files), f"Restoring file {place + 1:,} of {len(manifest.files):,}")
                if _extract(zipped, name, folder / name) != sha256:
                    raise Unfit(f"{name!r} in it is damaged")
    except Unfit as error:
        raise BadRequest(f"{archive} cannot be restored: {error}. Nothing was changed.") from error
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError, RuntimeError, FileExistsError) as error:
        raise BadRequest(f"{archive} is cut short or damaged, or is not a backup. Nothing was changed.") from error
    return manifest


def _checked(zipped: zipfile.ZipFile, archive_bytes: int) -> tuple[Manifest, int]:
    if MANIFEST not in zipped.namelist():
        raise Unfit("it is not a tinyspot backup")
    entries = zipped.infolist()
    total = sum(entry.file_size for entry in entries)
    # So no backup can fill more room than it takes itself.
    if total > archive_bytes or any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
        raise Unfit("it has been changed or packed again since it was made")
    manifest = Manifest.model_validate_json(zipped.read(MANIFEST))
    if DATABASE not in manifest.files:
        raise Unfit("it holds no database")
    for name in {*zipped.namelist(), *manifest.files} - {MANIFEST, DATABASE}:
        if not is_own(name):
            raise Unfit(f"{name[:200]!r} in it is no part of a data folder")
    return manifest, total


def is_own(name: str) -> bool:
    """Whether a relative path stays within one of the data folder's own folders."""
    first, *rest = Path(name).parts or [""]
    return first in FOLDERS and bool(rest) and ".." not in rest and is_valid_filepath(name, "auto")


def _extract(zipped: zipfile.ZipFile, name: str, target: Path) -> str:
    """Always as a plain file, whatever kind the entry claims to be. Returns its hash."""
    target.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with zipped.open(name) as source, target.open("xb") as file:
        while chunk := source.read(_CHUNK_BYTES):
            digest.update(chunk)
            file.write(chunk)
    flush(target)
    return digest.hexdigest()
