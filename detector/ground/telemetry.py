"""The camera of each moment of a video, from the subtitles that DJI aircraft save beside it, or in it."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice

import pymap3d

from detector.ground.camera import GPS_ERROR_M, Camera, fix, focal_from_35mm, gimbal, height, number

_N = r"([-+]?\d{1,9}(?:\.\d{1,20})?)"
_STAMP = r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{3})"
_CUE_NUMBER = re.compile(r"^\ufeff?\d++[ \t]*+$", re.MULTILINE)
_SPAN = re.compile(rf"{_STAMP} *--> *{_STAMP}")
_CLOCK = re.compile(r"(\d{4})[-.](\d\d?)[-.](\d\d?) (\d\d?):(\d\d):(\d\d)(?:[,.](\d{3}))?")
# Each pattern needs what follows its number, so that a line cut short gives nothing rather than a shorter number.
_NAMED = re.compile(rf"\b([a-z_]+) ?: ?{_N}(?=[\], ])")
_GPS = re.compile(rf"\b(?:GPS|RTK) ?\( ?{_N}, ?{_N}(?:, ?[-\d.]+(M)?)? ?\)")
_HEIGHT = re.compile(rf"\b(?:H |BAROMETER: ?){_N}[mM]\b")
_GIMBAL = re.compile(rf"G\.PRY ?\({_N}[^\d,]*, ?{_N}[^\d,]*, ?{_N}[^\d)]*\)")

MAX_CUES = 500_000
MAX_CUE_TEXT = 2000
_LONGEST_CUE_S = 2.0
_METRES_A_DEGREE = 111_320
# Video modes and stabilisation crop the sensor by amounts that are not logged.
_VIDEO_FOCAL_ERROR = 0.2


class Telemetry:
    """An SRT file's cues. Each is parsed only when asked for: a flight has one for every frame."""

    def __init__(self, text: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._cues = sorted(_by_span(_blocks(text)) or _by_clock(_blocks(text)), key=lambda cue: cue[0])

    def __len__(self) -> int:
        return len(self._cues)

    def camera_at(self, time_s: float, size_wh: tuple[int, int]) -> Camera | None:
        """`time_s` counts from the first frame; `size_wh` is upright. None where no cue with a fix covers it."""
        # Cue times are rounded to milliseconds.
        index = bisect_right(self._cues, time_s + 0.001, key=lambda cue: cue[0]) - 1
        if index < 0:
            return None
        start_s, end_s, text = self._cues[index]
        aspect = size_wh[0] / size_wh[1]
        camera = _camera(text, aspect)
        if camera is None or time_s > min(end_s + 0.1, start_s + _LONGEST_CUE_S):
            return None
        # A cue holds one reading for up to a second, in which the aircraft moves on.
        for other_s, _, other_text in self._cues[index + 1 : index + 2] or self._cues[index - 1 : index]:
            if abs(other_s - start_s) <= _LONGEST_CUE_S and (other := _camera(other_text, aspect)):
                return _widened(camera, other)
        return camera


def has_fix(cue: str) -> bool:
    return _camera(cue, 1) is not None


def _blocks(text: str) -> Iterator[str]:
    start = 0
    for heading in islice(_CUE_NUMBER.finditer(text), MAX_CUES):
        yield text[start : min(heading.start(), start + MAX_CUE_TEXT)]
        start = heading.end()
    yield text[start : start + MAX_CUE_TEXT]


def _by_span(blocks: Iterable[str]) -> list[tuple[float, float, str]]:
    spans = ((_SPAN.search(block), block) for block in blocks)
    return [(_seconds(*span.groups()[:4]), _seconds(*span.groups()[4:]), block) for span, block in spans if span]


def _seconds(hours: str, minutes: str, seconds: str, milliseconds: str) -> float:
    return int(hours) * 3600 + int(minutes) * 60 + int(seconds) + int(milliseconds) / 1000


def _by_clock(blocks: Iterable[str]) -> list[tuple[float, float, str]]:
    """For files with no time spans, where the aircraft's clock is all there is."""
    timed = []
    for block in blocks:
        if clock := _CLOCK.search(block):
            year, month, day, hour, minute, second, milliseconds = map(int, clock.groups("0"))
            with suppress(ValueError):
                timed.append((datetime(year, month, day, hour, minute, second, milliseconds * 1000), block))
    starts = [((time - timed[0][0]).total_seconds(), block) for time, block in timed]
    return [(start_s, start_s + 1, block) for start_s, block in starts]


def _camera(text: str, aspect: float) -> Camera | None:
    named = dict(_NAMED.findall(text))
    latitude, longitude = named.get("latitude", ""), named.get("longitude", named.get("longtitude", ""))
    if not latitude and (gps := _GPS.search(text)):
        longitude, latitude, in_metres = gps.groups()
        # Longitude comes first, except from the Matrice 300, whose third figure is a height.
        if in_metres or abs(float(latitude)) > 90:
            latitude, longitude = longitude, latitude
    if (place := fix(latitude, longitude)) is None:
        return None
    angles = _GIMBAL.search(text)
    pitch, roll, yaw = angles.groups() if angles else (named.get(f"gb_{axis}") for axis in ("pitch", "roll", "yaw"))
    # A bare "altitude" is passed over: some aircraft count it from the sea, and others from take-off.
    above = _HEIGHT.search(text)
    decimals = max(len(degrees.partition(".")[2]) for degrees in (latitude, longitude))
    focal_mm = number(_unscaled(named.get("focal_len"), 10), 10, 10_000)
    zoom = number(_unscaled(named.get("dzoom_ratio"), 10_000), 1, 500) or 1
    return Camera(
        *place,
        height(above[1] if above else named.get("rel_alt")),
        *gimbal(yaw, pitch, roll),
        focal=focal_mm and focal_from_35mm(focal_mm, aspect) * zoom,
        reframed=aspect < 1,
        gps_error_m=GPS_ERROR_M + _METRES_A_DEGREE / 10**decimals,
        focal_error=(1 + _VIDEO_FOCAL_ERROR) * zoom - 1,
    )


def _unscaled(value: str | None, scale: int) -> float | None:
    """Older firmware writes whole numbers: 240 for 24.00 mm, and 10000 for a zoom of 1.00."""
    if value is None:
        return None
    return float(value) / scale if "." not in value and float(value) >= 100 else float(value)


def _widened(camera: Camera, other: Camera) -> Camera:
    moved = pymap3d.geodetic2enu(other.latitude, other.longitude, 0, camera.latitude, camera.longitude, 0)
    pairs = (camera.yaw_deg, other.yaw_deg), (camera.pitch_deg, other.pitch_deg)
    turns = [abs(math.remainder(a - b, 360)) for a, b in pairs if a is not None and b is not None]
    return replace(camera, gps_error_m=camera.gps_error_m + math.hypot(*moved), turning_deg=max(turns, default=0))
