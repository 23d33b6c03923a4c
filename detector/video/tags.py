"""When a recording began and what made it, from its metadata or else its name."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from detector.photos.exif import tag_text
from detector.video.named_times import Start, time_in

# Apple's is the only one that keeps the zone, and that survives trimming.
_TIME_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date")
_CAMERA_TAGS = ("com.apple.quicktime.{}", "com.android.{}", "{}")
_UTC_BY_SPECIFICATION = ("mov", "matroska", "asf")
_REAL_YEARS = range(1990, 2100)  # A clock that was never set says 1904, 1970 or 1980.
_DAHUA_UNSET_YEAR = 2000


def started_at(tags: Mapping[str, str], demuxer: str, name: str, written: datetime | None = None) -> Start | None:
    """With a zone where one is known, and without for a wall clock. Tags have lower-case keys."""
    for key in _TIME_TAGS:
        if (moment := _from_tag(tag_text(tags.get(key)))) and moment.year in _REAL_YEARS:
            if demuxer == "avi":
                return Start(moment.replace(tzinfo=None))
            is_utc = key == "creation_time" and demuxer in _UTC_BY_SPECIFICATION and not moment.tzinfo
            return Start(moment.replace(tzinfo=UTC) if is_utc else moment)
    start = time_in(name, written)
    return start if start and start.moment.year in _REAL_YEARS else None


def dahua_clock(stamp_ms: int) -> Start | None:
    """Each frame of a DAV has the recorder's wall clock, which FFmpeg gives as if it were UTC."""
    moment = datetime(1970, 1, 1) + timedelta(milliseconds=stamp_ms)
    return Start(moment) if moment.year > _DAHUA_UNSET_YEAR else None


def camera(tags: Mapping[str, str]) -> str | None:
    for pattern in _CAMERA_TAGS:
        if model := tag_text(tags.get(pattern.format("model"))):
            make = tag_text(tags.get(pattern.format("make")) or tags.get(pattern.format("manufacturer")))
            return model if model.lower().startswith(make.lower()) else f"{make} {model}"
    return None


def _from_tag(text: str) -> datetime | None:
    if not (start := time_in(text)) or start.is_guess:  # A date alone gives no time of day.
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip())
    return start.moment
