"""Label files as text, rows and numbers."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from base.errors import UserError

MAX_TEXT_BYTES = 256 * 10**6
MAX_ROW = 10**6
MAX_NAME = 255
MAX_DEPTH = 50  # Of JSON, XML and YAML.
MAX_PICTURE_BOXES = 10_000
TOO_MANY_BOXES = f"over the limit of {MAX_PICTURE_BOXES:,} boxes a picture"
ROW = re.compile(r"\S[^\r\n]*")
_PEEK_BYTES = 10**6
_LARGEST_NUMBER = 1e100  # Sums and products of these stay finite.


class Unreadable(UserError):
    """The message is the cause alone, for the caller to put after the file's name and the line."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """UTF-8, or UTF-16 as Windows writes it. Every line ends in a line feed alone."""
    try:
        if path.stat().st_size > max_bytes:
            raise Unreadable(f"the file is over the limit of {max_bytes // 10**6} MB")
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
        return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    except OSError as error:
        raise Unreadable(f"it cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise Unreadable(
            "the text is not UTF-8: save it as UTF-8", error.object.count(10, 0, error.start) + 1
        ) from error


def peek(path: Path, size: int = _PEEK_BYTES) -> str:
    """How a file starts, to tell what it is. Whatever is wrong with it is reported when it is read."""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(size)
        return head.decode(json.detect_encoding(head), errors="replace")
    return ""


def rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and fields of each row. Blank lines and `# comments` are passed over, but not `#N/A`."""
    line, counted = 1, 0
    for found in ROW.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.end()
        if found.end() - found.start() > MAX_ROW:
            raise Unreadable(f"the row is over the limit of {MAX_ROW:,} characters", line)
        # Joining files leaves byte order marks inside, and DOS's `copy` ends with Ctrl-Z.
        if row := found[0].partition("# ")[0].strip("\ufeff\x1a").strip().rstrip(",; \t"):
            yield line, _fields(row)


def picture_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The rows of a file that describes one picture."""
    text = read_text(path)
    if text.count("\n") >= MAX_PICTURE_BOXES and any(islice(rows(text), MAX_PICTURE_BOXES, None)):
        raise Unreadable(f"the file is {TOO_MANY_BOXES}")
    return rows(text)


def _fields(row: str) -> list[str]:
    """Where something else parts the fields, a comma is a decimal mark."""
    if ";" in row:
        # A spreadsheet that writes semicolons may group thousands with a point, so 1.020 is as unclear as 1,020.
        return [field.strip('" ').replace(".", ",") for field in row.split(";")]
    spaced = row.split()
    if "," in row and (len(spaced) < 5 or any(field != field.strip(",") for field in spaced)):
        with suppress(csv.Error):
            return [field.strip() for field in next(csv.reader([row], skipinitialspace=True))]
    return spaced


def one_line(text: str) -> str:
    """Control characters, and what cannot be written as UTF-8, become U+FFFD."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def name_of(value: object) -> str:
    """A class's name, or a capture's."""
    if len(text := str(value).strip()) > MAX_NAME:
        raise Unreadable(f"the name {text[:40]!r}... is over the limit of {MAX_NAME} characters")
    return one_line(re.sub(r"[\t\n\r]", " ", text))


def number(value: object) -> float:
    text = str(value).strip()
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise Unreadable(f"{text} could have decimals or thousands: part values with commas, and decimals with a point")
    with suppress(ValueError):
        if abs(found := float(text.replace(",", "."))) < _LARGEST_NUMBER:
            return found
    raise Unreadable(f"{text[:40]!r} is not a number" if text and value is not None else "a number is missing")


def whole(value: object) -> int:
    found = number(value)
    if not found.is_integer() or abs(found) >= 2**53:
        raise Unreadable(f"{found:g} is not a whole number")
    return int(found)


def whole_in(field: str) -> int | None:
    """The whole number that a field holds, however it is spelled; or None."""
    with suppress(Unreadable):
        return whole(field)
    return None


def flag(value: object) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def short(value: float, digits: int = 3) -> float:
    """Rounded for a file, and with no point if whole, since many loaders call `int` on the text."""
    rounded = round(float(value), digits)
    return int(rounded) if rounded.is_integer() else rounded
