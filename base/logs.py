"""The log of a data folder, which all of its processes share. No password gets into it."""

import faulthandler
import logging
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from filelock import FileLock

FOLDER, FILE, CRASHES = "logs", "tinyspot.log", "crashes.log"
MAX_BYTES = 2 * 2**20
OLDER_FILES = 3
# A process that is suspended while it writes holds up each line of the others for this long.
LOCK_WAIT_S = 0.5
_SECRET_VARIABLES = "TINYSPOT_DATABASE_URL", "TINYSPOT_CAMERA", "PGPASSWORD"
_SECRET_SHAPES = (
    # Only the host stays: some cameras take their password in the path or the query.
    (re.compile(r"""://(?:\S*@)?([^\s/?#'"]*)\S*"""), r"://\1"),
    (re.compile(r"""(?i)((?:password|token)(?:=|['"]: ))(?:'[^'\n]*'|"[^"\n]*"|\S+)"""), r"\1***"),
    # SQLAlchemy and pydantic quote the values that they were given.
    (re.compile(r"(\[parameters: |input_value=).*"), r"\1***"),
)

log = logging.getLogger("tinyspot")
_secrets: set[str] = set()


def hide(secret: str) -> None:
    """Keep a password, or an address that holds one, out of the log."""
    found = {secret.strip()}
    with suppress(ValueError):
        password = urlsplit(secret).password or ""
        found |= {password, unquote(password)}
    _secrets.update(each for each in found if len(each) > 3)  # A shorter one is part of too many words.


def redacted(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    for shape, replacement in _SECRET_SHAPES:
        text = shape.sub(replacement, text)
    return text


def details(data_folder: Path) -> str:
    """What follows the news of an unforeseen error."""
    return f"The details are in the log, {data_folder / FOLDER / FILE}"


class _Handler(logging.Handler):
    """The file is open only while a line is written, so that any process may rotate it, on Windows too.

    The log's folder is made by whoever opens the data folder to write, or by an error. Until then nothing is written.
    """

    def __init__(self, data_folder: Path, process_name: str) -> None:
        super().__init__()
        self._data_folder, self._file = data_folder, data_folder / FOLDER / FILE
        self.setFormatter(logging.Formatter(f"%(asctime)s %(levelname)s {process_name}[%(process)d] %(message)s"))

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text, told = redacted(self.format(record)), redacted(record.getMessage()).strip()
        except Exception:  # noqa: BLE001
            self.handleError(record)
            return
        try:
            if record.levelno >= logging.ERROR:
                self._file.parent.mkdir(0o700, exist_ok=True)
            if self._file.parent.is_dir():
                self._append(text)
            if record.exc_info:
                told += f" {details(self._data_folder)}"
        except OSError:
            told = text if record.exc_info else told  # The disk may be full.
        if record.levelno >= logging.WARNING:
            with suppress(OSError):
                print(f"tinyspot: {told}", file=sys.stderr, flush=True)

    def _append(self, text: str) -> None:
        with ExitStack() as held:
            with suppress(OSError):  # The line matters more than the rotation.
                held.enter_context(FileLock(self._file.with_suffix(".lock")).acquire(LOCK_WAIT_S, 0.002))
                if self._file.stat().st_size >= MAX_BYTES:
                    self._rotate()
            with self._file.open("ab") as file:
                # Indented, so that a file's name cannot pass for an entry.
                file.write("\n    ".join(text.splitlines()).encode(errors="backslashreplace")[-MAX_BYTES:] + b"\n")

    def _rotate(self) -> None:
        files = [self._file, *(self._file.with_name(f"{FILE}.{age + 1}") for age in range(OLDER_FILES))]
        for age in reversed(range(OLDER_FILES)):
            with suppress(FileNotFoundError):
                files[age].replace(files[age + 1])


def _log_thread_error(failure: threading.ExceptHookArgs) -> None:
    if failure.exc_type is not SystemExit:
        log.error("The thread %s failed.", failure.thread and failure.thread.name, exc_info=failure.exc_value)


@contextmanager
def logging_to(data_folder: Path, process_name: str) -> Iterator[None]:
    """While inside, the log gets our lines, libraries' warnings, and what threads raise. Warnings are printed too."""
    if any(isinstance(each, _Handler) for each in logging.root.handlers):
        yield
        return
    for variable in _SECRET_VARIABLES:
        hide(os.environ.get(variable, ""))
    log.setLevel(logging.INFO)
    logging.root.addHandler(handler := _Handler(data_folder, process_name))
    earlier_hook, threading.excepthook = threading.excepthook, _log_thread_error
    try:
        yield
    finally:
        threading.excepthook = earlier_hook
        logging.root.removeHandler(handler)


def log_crashes(data_folder: Path) -> None:
    """Have a fault in native code leave every thread's stack. That needs a file which stays open, so it is another."""
    file = data_folder / FOLDER / CRASHES
    try:
        is_full = file.exists() and file.stat().st_size >= MAX_BYTES
        faulthandler.enable(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC * is_full, 0o666))
    except OSError:
        faulthandler.enable()
