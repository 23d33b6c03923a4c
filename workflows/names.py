"""Names, times and counts, as users type and read them."""

import re
import unicodedata
from functools import reduce

from base.errors import BadRequest

MAX_NAME = 255


def printable(text: str) -> str:
    """One line of valid text: control characters and undecodable bytes become U+FFFD."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def checked_name(text: str) -> str:
    # macOS spells accents in file names differently from a keyboard.
    name = unicodedata.normalize("NFC", printable(text.strip()))
    if not 0 < len(name) <= MAX_NAME:
        raise BadRequest(f"A name needs 1 to {MAX_NAME} characters.")
    return name


def seconds(text: str) -> float:
    """Seconds, M:SS or H:MM:SS. Raises ValueError."""
    return reduce(lambda total, part: total * 60 + float(part), text.split(":"), 0.0)


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
