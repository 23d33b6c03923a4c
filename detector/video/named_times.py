"""The date and time that recorders and phones write into a file's name."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH_NAME = rf"(?P<month_name>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = (
    rf"{_YEAR}[-_.:/]?(?P<month>\d\d)[-_.:/]?(?P<day>\d\d)",
    rf"{_YEAR}[-_. ](?P<month>\d\d?)[-_. ](?P<day>\d\d?)(?!\d)",
    rf"(?P<first>\d\d?)[-_./ ](?P<other>\d\d?)[-_./ ]{_YEAR}",
    rf"(?P<first>\d\d)(?P<other>\d\d){_YEAR}",
    rf"(?<![a-z]){_MONTH_NAME}[-_. ]{{0,2}}{_DAY}[-_., ]{{1,2}}{_YEAR}",
    rf"{_DAY}[-_. ]{{0,2}}{_MONTH_NAME}[-_., ]{{0,2}}{_YEAR}",
    rf"{_YEAR}[-_. ]?{_MONTH_NAME}[-_. ]?(?P<day>\d\d?)",
)
_HALF = r"[-_\s]?(?P<half>[ap])\.?m(?![a-z])"
_TIMES = (
    rf"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)(?:\.?\d{{3}})?(?!\d)(?:{_HALF})?",
    rf"(?<!\d)(?P<hour>\d)[-_.:h](?P<minute>\d\d)[-_.:m](?P<second>\d\d)(?!\d)(?:{_HALF})?",
    rf"(?<!\d)(?P<hour>\d\d?)[-_.:]?(?P<minute>\d\d)(?:[-_.:]?(?P<second>\d\d))?{_HALF}",
)
_PATTERNS = [
    *(rf"(?i)(?<!\d){date}(?:[-_ T.,]{{0,3}}|[ _]at[ _]){time}" for date in _DATES for time in _TIMES),
    # HX cameras: an alarm or a planned recording, its day, and when it began and ended.
    r"^[AP](?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)_(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)_\d{6}(?!\d)",
]
_WRITTEN_WITHIN = timedelta(days=7)


class Start(NamedTuple):
    """It is a guess where the day and the month could be either way round."""

    moment: datetime
    is_guess: bool = False


def time_in(text: str, written: datetime | None = None) -> Start | None:
    """The first date with a time of day, as a wall clock. `written` is the file's date, which helps a guess."""
    for match in _matches(text):
        if readings := _readings(match):
            near = [each for each in readings if written and abs(written - each) < _WRITTEN_WITHIN]
            return Start((near or readings)[0], len(set(readings)) > 1)
    return None


def without_times(text: str) -> str:
    for match in _matches(text):
        if _readings(match):
            text = text.replace(match[0], " ")
    return text


def _matches(text: str) -> list[re.Match[str]]:
    """From the left, since a name may give the end as well."""
    return sorted(
        (match for pattern in _PATTERNS for match in re.finditer(pattern, text)), key=lambda match: match.start()
    )


def _readings(match: re.Match[str]) -> list[datetime]:
    """The likelier first: those who write "pm" put the month before the day."""
    parts = match.groupdict()
    year, hour, half = int(parts["year"]), int(parts["hour"]), (parts.get("half") or "").lower()
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    if "first" in parts:
        first, other = int(parts["first"]), int(parts["other"])
        dates = [(first, other), (other, first)][:: 1 if half else -1]
    else:
        month = int(parts["month"]) if "month" in parts else _MONTHS.index(parts["month_name"].casefold()) + 1
        dates = [(month, int(parts["day"]))]
    found = []
    for month, day in dates:
        with suppress(ValueError):
            clock = hour, int(parts["minute"]), int(parts["second"] or 0)
            found.append(datetime(year if year > 99 else 2000 + year, month, day, *clock))
    return found
