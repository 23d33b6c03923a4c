"""Where an export lands. It appears only once it is whole, and replaces nothing but an earlier export's files."""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from base.files import flush, move
from training.datasets.folder import is_clutter
from training.datasets.model import DatasetError

FILE_LIST = ".tinyspot-export.json"
_PARTIAL, _LOCK = ".partial-", "tinyspot-writing.lock"
# Whoever gives such a name expects a file.
_FILE_SUFFIXES = (".json", ".csv", ".txt", ".xml", ".yaml", ".onnx", ".tar", ".gz", ".tgz", ".7z", ".rar")


class Occupied(DatasetError):
    """Something is there already, and replacing it was not asked for."""


@contextmanager
def stage_in(folder: Path) -> Iterator[Path]:
    """Yields an empty, private folder that goes when the block ends. So do those that killed processes left."""
    for left in folder.glob(f"{_PARTIAL}*/{_LOCK}"):
        with suppress(OSError):  # Still in use, or another user's.
            with FileLock(left, blocking=False):
                pass
            shutil.rmtree(left.parent)
    with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=folder) as partial, FileLock(Path(partial, _LOCK)):
        (stage := Path(partial, "files")).mkdir()
        yield stage


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def require_vacant(out: Path) -> None:
    """Raises Occupied."""
    if out.is_dir() and not all(is_clutter(path.name) for path in out.iterdir()):
        raise Occupied(f"{out} is not empty.")
    if not out.is_dir() and os.path.lexists(out):
        raise Occupied(f"{out} exists.")


@contextmanager
def staged_folder(out: Path, overwrite: bool) -> Iterator[Path]:
    """Yields an empty folder, whose files move to `out` when the block ends well. `out` may name a zip."""
    with _reporting(out):
        if _is_zip(out) and not out.is_dir():
            with staged_file(out, "", overwrite) as stage:
                (folder := stage / (out.stem.strip(".") or "export")).mkdir()
                yield folder
            return
        is_new = not out.exists()
        if not is_new and not out.is_dir():
            raise DatasetError(f"{out} is a file, and this format needs a folder.")
        if is_new and out.suffix.lower() in _FILE_SUFFIXES:
            raise DatasetError(f"This format is several files. Name a folder or a .zip file, not {out}.")
        if not overwrite:
            require_vacant(out)
        out.mkdir(parents=True, exist_ok=True)
        try:
            with stage_in(out) as stage:
                yield stage
                _move_in(stage, out)
        finally:
            if is_new:
                with suppress(OSError):
                    out.rmdir()


@contextmanager
def staged_file(out: Path, name: str, overwrite: bool) -> Iterator[Path]:
    """Yields an empty folder, whose file `name` becomes `out`, or goes into that zip, when the block ends well."""
    with _reporting(out):
        if not overwrite:
            require_vacant(out)
        out.parent.mkdir(parents=True, exist_ok=True)
        with stage_in(out.parent) as stage:
            yield stage
            flush(whole := _packed(stage) if _is_zip(out) and not _is_zip(Path(name)) else stage / name)
            move(whole, out)


def _packed(stage: Path) -> Path:
    """Each file is deleted once it is in the zip, so the export needs its room only once."""
    names = sorted(_files(stage))
    with zipfile.ZipFile(archive := stage.with_suffix(".zip"), "w", strict_timestamps=False) as zipped:
        for name in names:
            is_text = Path(name).suffix.lower() not in (".jpg", ".jpeg", ".png")
            zipped.write(stage / name, name, zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED)
            (stage / name).unlink()
    return archive


@contextmanager
def _reporting(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DatasetError(f"{out} cannot be written: {error.strerror}.") from error


def _files(folder: Path) -> set[str]:
    """Links to folders are not followed, so every name is truly inside."""
    return {Path(at, name).relative_to(folder).as_posix() for at, _, names in os.walk(folder) for name in names}


def _move_in(stage: Path, out: Path) -> None:
    new, earlier = _files(stage), set()
    with suppress(OSError, ValueError, TypeError):
        earlier = set(json.loads((out / FILE_LIST).read_bytes())) & _files(out)
    if foreign := sorted(name for name in new - earlier if os.path.lexists(out / name)):
        raise DatasetError(f"{out / foreign[0]} is not from an earlier export, so it is kept. Choose another folder.")
    for name in earlier:
        (out / name).unlink()
    for folder in sorted({parent for name in earlier for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (out / folder).rmdir()
    (out / FILE_LIST).write_text(json.dumps(sorted(new)))
    for name in new:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        move(stage / name, out / name, durable=False)
