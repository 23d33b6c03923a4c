"""Write a file whole or not at all, and delete one, on Linux, macOS and Windows."""

import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

RETRY_PAUSES_S = (0.01, 0.05, 0.2, 0.5, 1.0)
# What Windows answers while a reader or a virus scanner has the file open: access denied, or a sharing violation.
_OPEN_ELSEWHERE = (5, 32)


def _retry_while_open(change: Callable[[], object]) -> None:
    for pause_s in (*RETRY_PAUSES_S, None):
        try:
            change()
        except OSError as error:
            if pause_s is None or getattr(error, "winerror", None) not in _OPEN_ELSEWHERE:
                raise
            time.sleep(pause_s)
        else:
            return


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        # On macOS, fsync leaves the data in the drive's own cache. Network file systems have nothing better.
        if sys.platform != "win32" and (full_sync := getattr(fcntl, "F_FULLFSYNC", None)):
            with suppress(OSError):
                fcntl.fcntl(descriptor, full_sync)
                return
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def flush(path: Path) -> None:
    """Before a row or a name counts on the file, so that a power cut cannot leave it empty."""
    _sync(path, os.O_RDWR)


def flush_folder(folder: Path) -> None:
    """A new name lasts only once its folder is on the disk."""
    with suppress(OSError):  # Windows and some network file systems cannot do it.
        _sync(folder, os.O_RDONLY)


def move(source: Path, target: Path, *, durable: bool = True) -> None:
    """Rename a file or a folder, in place of any file at `target`. Its content is not flushed."""
    _retry_while_open(lambda: source.replace(target))
    if durable:
        flush_folder(target.parent)


@contextmanager
def atomic_write(target: Path, *, concurrent: bool = False) -> Iterator[Path]:
    """Yields a path to write to. If the block ends well, that file becomes `target`, and survives a power cut.

    Otherwise `target` stays as it was. What a killed writer leaves is written over by the next one, so say
    `concurrent` only where several may write `target` at once.
    """
    partial = target.with_name(f".{uuid.uuid4().hex if concurrent else target.name}.part")
    try:
        yield partial
        flush(partial)
        move(partial, target)
    finally:
        delete(partial)


def write_bytes(target: Path, content: bytes) -> None:
    with atomic_write(target) as partial:
        partial.write_bytes(content)


def write_progress(target: Path, text: str) -> None:
    """For a file that is soon written again: readers see it whole, and no work waits or fails for its sake."""
    with suppress(OSError):
        (partial := target.with_name(f".{target.name}.part")).write_text(text, encoding="utf-8")
        partial.replace(target)


def delete(path: Path) -> bool:
    """Of a file or a folder. Says whether it is gone: if not, the caller sees to it later."""
    with suppress(OSError):
        _retry_while_open(lambda: shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink())
    return not os.path.lexists(path)
