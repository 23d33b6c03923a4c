"""Original files, each stored once under its SHA-256."""

import hashlib
import json
import re
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from base import files
from storage.errors import StorageError

SPARE_BYTES = 200 * 2**20
ABANDONED_AFTER_S = 24 * 3600
_SCRATCH_NAME = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Staged:
    path: Path
    sha256: str
    bytes: int


def hashed(path: Path) -> Staged:
    with path.open("rb") as file:
        return Staged(path, hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


def _identity(path: Path) -> list[int]:
    return [(status := path.stat()).st_ino, status.st_mtime_ns]


def _put(source: Path, target: Path) -> None:
    if not target.parent.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        files.flush_folder(target.parent.parent)
    files.move(source, target)


class MediaStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "media"
        self._postponed = self._folder / "to-delete"
        self.incoming = folder / "incoming"
        self.incoming.mkdir(exist_ok=True)

    def path(self, sha256: str) -> Path:
        return self._folder / sha256[:2] / sha256

    def frames_folder(self, sha256: str) -> Path:
        return self._folder / "frames" / sha256

    def frame_path(self, sha256: str, number: int) -> Path:
        return self.frames_folder(sha256) / str(number)

    def keep_frame(self, sha256: str, number: int, content: bytes) -> None:
        """Store the picture file of one frame of a recording."""
        scratch = self.scratch_path()
        try:
            scratch.write_bytes(content)
            files.flush(scratch)
            _put(scratch, self.frame_path(sha256, number))
        finally:
            files.delete(scratch)

    def drop_frames(self, sha256: str) -> None:
        files.delete(self.frames_folder(sha256))

    def delete(self, path: Path) -> None:
        """Of any file in the data folder. One that is open on Windows is left to `discard_postponed`."""
        if not files.delete(path):
            self._postpone(path)

    def discard(self, sha256: str) -> None:
        """Move a source's files out of the store, which is quick however large they are. `empty_bin` deletes them."""
        for path in (self.path(sha256), self.frames_folder(sha256)):
            if not self._moved_to_bin(path):
                self._postpone(path)

    def has_postponed(self) -> bool:
        return any(self._postponed.glob("*.json"))

    def discard_postponed(self, is_source: Callable[[str], object]) -> None:
        """Under the write lock, since the same content, or another file of the same name, may be stored again."""
        for note in self._postponed.glob("*.json"):
            with suppress(FileNotFoundError, ValueError):
                name, identity = json.loads(note.read_bytes())
                path = self._folder.parent / name
                if _identity(path) == identity and not is_source(path.name) and not self._moved_to_bin(path):
                    continue
            files.delete(note)

    def empty_bin(self) -> None:
        for path in (self._folder / "bin").glob("*"):
            files.delete(path)

    def _moved_to_bin(self, path: Path) -> bool:
        """Tried only once: the caller holds the lock that verdicts wait for."""
        if path.exists():
            (self._folder / "bin").mkdir(parents=True, exist_ok=True)
            with suppress(PermissionError):
                path.rename(self._folder / "bin" / uuid.uuid4().hex)
        return not path.exists()

    def _postpone(self, path: Path) -> None:
        with suppress(FileNotFoundError):
            note = json.dumps([path.relative_to(self._folder.parent).as_posix(), _identity(path)])
            self._postponed.mkdir(parents=True, exist_ok=True)
            files.write_bytes(self._postponed / f"{uuid.uuid4().hex}.json", note.encode())

    def scratch_path(self) -> Path:
        return self.incoming / uuid.uuid4().hex

    def has_room(self) -> bool:
        return shutil.disk_usage(self.incoming).free >= SPARE_BYTES

    def require_space(self, size: int) -> None:
        free = shutil.disk_usage(self.incoming).free
        if size + SPARE_BYTES > free:
            raise StorageError(
                f"Not enough disk space: {(size + SPARE_BYTES) / 1e6:,.0f} MB needed, {free / 1e6:,.0f} MB free"
                f" in {self.incoming.parent}."
            )

    @contextmanager
    def stage(self, original: Path) -> Iterator[Staged]:
        """A private copy, so what is hashed, analysed and kept is the same even if the original changes."""
        copy = self.scratch_path()
        try:
            shutil.copyfile(original, copy)
            files.flush(copy)
            yield hashed(copy)
        finally:
            files.delete(copy)

    def keep(self, staged: Staged) -> None:
        """In place of any earlier copy, which may be damaged. Repeating it after a crash is harmless."""
        target = self.path(staged.sha256)
        if staged.path.exists() or not target.exists():
            try:
                _put(staged.path, target)
            except PermissionError:  # On Windows, the earlier copy is open. If it is sound, it will do.
                if not target.exists() or hashed(target).sha256 != staged.sha256:
                    raise

    def is_upload(self, path: Path) -> bool:
        """By its name too: the folder may have been there before, with the user's own files in it."""
        return path.parent == self.incoming and bool(_SCRATCH_NAME.fullmatch(path.name))

    def release(self, path: Path) -> None:
        """Delete `path` if it is an upload. A user's own file is never touched."""
        if self.is_upload(path):
            self.delete(path)

    def sweep(self, in_use: Collection[Path]) -> None:
        """Delete what crashes left in the incoming folder."""
        for path in filter(self.is_upload, self.incoming.iterdir()):
            with suppress(FileNotFoundError):  # Other processes use the folder meanwhile.
                if path not in in_use and time.time() - path.stat().st_ctime > ABANDONED_AFTER_S:
                    files.delete(path)
