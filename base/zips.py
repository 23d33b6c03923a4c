"""Open a zip that a user brings, be it a checkpoint or a data set, at a cost that is known beforehand."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from base.errors import UserError

MAX_INDEX_BYTES = 200 * 10**6
MAX_EXPANDED_BYTES = 100 * 10**9
# Pictures and weights hardly compress, so real contents are not much larger than their zip.
MAX_RATIO = 20
ALWAYS_ALLOWED_BYTES = 500 * 10**6
MAX_CHECKPOINT_FILES = 50_000
DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError)
_ENCRYPTED, _ENTRY = 0x1, b"PK\1\2"


class ZipOverLimit(UserError):
    """The message is the cause alone."""


class _Indexed(io.FileIO):
    """zipfile reads the whole index at once, and builds every entry before anyone can count them."""

    most_entries = 0

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > MAX_INDEX_BYTES:
            raise ZipOverLimit(f"its list of files is over the limit of {MAX_INDEX_BYTES // 10**6} MB")
        content = super().read(size)
        if content.startswith(_ENTRY) and content.count(_ENTRY) > self.most_entries:
            raise ZipOverLimit(f"it is over the limit of {self.most_entries:,} files")
        return content


@contextmanager
def open_zip(path: Path, most_entries: int = MAX_CHECKPOINT_FILES) -> Iterator[zipfile.ZipFile]:
    """Raises `ZipOverLimit`, OSError or one of `DAMAGED_ZIP`. No entry gives more than the size that it declares."""
    with _Indexed(path) as file:
        file.most_entries = most_entries
        with zipfile.ZipFile(file) as zipped:
            for entry in zipped.infolist():
                if entry.flag_bits & _ENCRYPTED:
                    raise ZipOverLimit("it has a password")
                # zipfile cannot bound the memory that the other methods take.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ZipOverLimit("it is not compressed with Deflate")
            _check_expansion(sum(entry.file_size for entry in zipped.infolist()), path.stat().st_size)
            yield zipped


def _check_expansion(total: int, zip_bytes: int) -> None:
    if total > (limit := min(max(MAX_RATIO * zip_bytes, ALWAYS_ALLOWED_BYTES), MAX_EXPANDED_BYTES)):
        raise ZipOverLimit(f"it expands to {total // 10**6:,} MB, over the limit of {limit // 10**6:,} MB for its size")
