"""When a recording began and what made it, from its metadata or else its name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from detector.photos.exif import tag_text

# Apple's is the only one that keeps the zone, and that survives trimming.
_TIME_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date")
_CAMERA_TAGS = ("com.apple.quicktime.{}", "com.android.{}", "{}")
_UTC_BY_SPECIFICATION = ("mov", "matroska", "asf")
_REAL_YEARS = range(1990, 2100)  # A clock that was never set says 1904, 1970 or 1980.
_DATE_AND_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.:/]?(\d\d)[-_.:/]?(\d\d)(?:[-_ T.]{0,3}| at )"
    r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:\d{3})?(?!\d)(?:\s?([AP]M)\b)?"
)


def started_at(tags: Mapping[str, str], demuxer: str, name: str) -> datetime | None:
    """With a zone where one is known, and without for a wall clock. Tags have lower-case keys."""
    for key in _TIME_TAGS:
        if (moment := _from_tag(tag_text(tags.get(key)))) and moment.year in _REAL_YEARS:
            if demuxer == "avi":
                return moment.replace(tzinfo=None)
            is_utc = key == "creation_time" and demuxer in _UTC_BY_SPECIFICATION and not moment.tzinfo
            return moment.replace(tzinfo=UTC) if is_utc else moment
    moment = _wall_clock(name)
    return moment if moment and moment.year in _REAL_YEARS else None


def camera(tags: Mapping[str, str]) -> str | None:
    for pattern in _CAMERA_TAGS:
        if model := tag_text(tags.get(pattern.format("model"))):
            make = tag_text(tags.get(pattern.format("make")) or tags.get(pattern.format("manufacturer")))
            return model if model.lower().startswith(make.lower()) else f"{make} {model}"
    return None


def _from_tag(text: str) -> datetime | None:
    if not (moment := _wall_clock(text)):  # A date alone gives no time of day.
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip())
    return moment


def _wall_clock(text: str) -> datetime | None:
    for match in _DATE_AND_TIME.finditer(text):
        year, month, day, hour, minute, second = map(int, match.groups()[:6])
        if half := match[7]:
            hour = hour % 12 + 12 * (half == "PM")
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second)
    return None
