"""What `--json` writes to: a file, or a standard output that holds nothing else."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from pydantic_core import to_jsonable_python

from base import files
from base.errors import BadRequest
from cli.options.json_file import STANDARD_OUTPUT

# An earlier file is known by its start, which names the command. These give lists: each one's name, and its rows' keys.
LISTS = {
    "audit": ("audit", {"file_name", "kind", "bbox", "score"}),
    "evaluate": ("evaluation", {"model", "ap50"}),
    "collections": ("list of collections", {"name", "files", "confirmed", "waiting"}),
    "user": ("list of accounts", {"name", "role", "is_admin"}),
}


class JsonOutput:
    """False, and writes nothing, where `--json` was not given."""

    def __init__(
        self, command: str, path: Path | None = None, stream: TextIO | None = None, overwrite: bool = False
    ) -> None:
        self._command, self.path, self._stream, self._overwrite = command, path, stream, overwrite

    def __bool__(self) -> bool:
        return bool(self.path or self._stream)

    def write(self, **fields: Any) -> None:
        if self:
            self._write_checked(self._object(fields))

    def write_list(self, rows: Sequence[Any]) -> None:
        if self:
            self._write_checked(json.dumps(to_jsonable_python(rows)))

    def add_line(self, **fields: Any) -> None:
        """For a command that runs until it is stopped."""
        if self._stream:
            self.write_text(self._object(fields))
        elif self.path:
            with self.path.open("a", encoding="ascii") as file:
                file.write(f"{self._object(fields)}\n")

    def write_text(self, text: str) -> None:
        if self._stream:
            self._stream.write(f"{text}\n")
            self._stream.flush()
        elif self.path and (self.path.is_symlink() or (self.path.exists() and not self.path.is_file())):
            self.path.write_text(f"{text}\n", encoding="utf-8")  # A pipe, a device or a link stays what it is.
        elif self.path:
            files.write_bytes(self.path, f"{text}\n".encode())

    def check(self) -> None:
        """`--json annotations.json` is an easy slip, and must not cost the labels."""
        if self.path and self.path.is_file() and not (self._overwrite or self._is_earlier(self.path)):
            if self._command == "study":
                raise BadRequest(f"{self.path} exists. Choose another name, or add --overwrite.")
            what = LISTS[self._command][0] if self._command in LISTS else f"result of {self._command}"
            raise BadRequest(f"--json names the file to write, and {self.path} exists and is not an earlier {what}.")

    def _write_checked(self, text: str) -> None:
        self.check()  # The command itself may have put a file there.
        self.write_text(text)

    def _object(self, fields: dict[str, Any]) -> str:
        return json.dumps({"command": self._command, **to_jsonable_python(fields, inf_nan_mode="null")})

    def _is_earlier(self, path: Path) -> bool:
        opening = b"[" if self._command in LISTS else self._object({}).encode()[:-1]
        with path.open("rb") as file:
            if (start := file.read(len(opening))) != opening or self._command not in LISTS:
                return start in (b"", opening)
        try:
            return all(LISTS[self._command][1] <= set(row) for row in json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            return False


@contextmanager
def opened(options: Namespace) -> Iterator[JsonOutput]:
    """A file is checked before the work."""
    if not (named := getattr(options, "json", None)):
        yield JsonOutput(options.command)
    elif named == STANDARD_OUTPUT:
        with _standard_output_alone() as stream:
            yield JsonOutput(options.command, stream=stream)
    else:
        path = Path(named)
        output = JsonOutput(options.command, path, overwrite=options.command == "study" and options.overwrite)
        if path.is_dir() or named.endswith(("/", os.sep)):
            raise BadRequest(f"--json names the file to write, and {named} is a folder. Without a file, put it last.")
        others = (getattr(options, name, None) for name in ("out", "coco", "report"))
        if any(other and Path(other).resolve() == path.resolve() for other in others):
            raise BadRequest(f"--json needs a file of its own, and {path} is named twice.")
        output.check()
        path.parent.mkdir(parents=True, exist_ok=True)
        yield output


@contextmanager
def _standard_output_alone() -> Iterator[TextIO]:
    """Whatever else is printed goes to standard error, also by a library's native code or a child process."""
    (given := sys.stdout).flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as kept, redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        try:
            yield kept if given is sys.__stdout__ else given
        finally:
            given.flush()
            os.dup2(kept.fileno(), 1)
