"""The camera of a photo, from EXIF GPS and DJI's XMP."""

import math
from pathlib import Path

import pymap3d
from PIL.ExifTags import GPS, Base

from detector.ground.camera import FOCAL_ERROR, GPS_ERROR_M, Camera, fix, focal_from_35mm, gimbal, height, number
from detector.ground.photo_tags import Tags, read_tags

_CAMERA_ASPECTS = (5 / 4, 4 / 3, 3 / 2, 16 / 9)
_FIXES_AGREE_M = 100
_UNCORRECTED_LENS_ERROR = 0.2


def read_camera(path: Path) -> Camera | None:
    """The place from EXIF GPS or DJI's XMP, with the height, angles and focal length where they are recorded.

    None where the photo does not say where it was taken, or its two fixes disagree. Never raises for a damaged file.
    """
    tags = read_tags(path)
    if tags is None or min(tags.size_wh) < 1 or (place := _place(tags)) is None:
        return None
    (across, down), orientation = tags.size_wh, tags.orientation
    # Sensors are wider than tall. Here the pixels were turned, and the tag turns them back.
    if down > across and orientation >= 5:
        across, down, orientation = down, across, 1
    yaw, pitch, roll = gimbal(*(tags.xmp.get(f"Gimbal{axis}Degree") for axis in ("Yaw", "Pitch", "Roll")))
    # The early Minis log no gimbal yaw, and their camera always faces the way the aircraft does.
    if yaw == 0 and tags.model.startswith("FC7"):
        yaw = number(tags.xmp.get("FlightYawDegree"), -360, 360)
    focal, focal_error = _focal(tags, across / down)
    return Camera(
        *place,
        height_m=height(tags.xmp.get("RelativeAltitude")),
        yaw_deg=yaw,
        pitch_deg=pitch,
        roll_deg=roll,
        focal=focal,
        orientation=orientation,
        reframed=_is_reframed(tags, across / down),
        gps_error_m=number(tags.gps.get(GPS.GPSHPositioningError), GPS_ERROR_M, 100_000) or GPS_ERROR_M,
        focal_error=focal_error,
    )


def _place(tags: Tags) -> tuple[float, float] | None:
    gps, xmp = tags.gps, tags.xmp
    if _letter(gps.get(GPS.GPSStatus)) == "V" or xmp.get("GpsStatus") == "Invalid":
        return None
    from_exif = fix(
        _degrees(gps.get(GPS.GPSLatitude), {"N": 1, "S": -1}.get(_letter(gps.get(GPS.GPSLatitudeRef)))),
        _degrees(gps.get(GPS.GPSLongitude), {"E": 1, "W": -1}.get(_letter(gps.get(GPS.GPSLongitudeRef)))),
    )
    from_xmp = fix(xmp.get("GpsLatitude"), xmp.get("GpsLongitude", xmp.get("GpsLongtitude")))
    if from_exif and from_xmp and math.hypot(*pymap3d.geodetic2enu(*from_exif, 0, *from_xmp, 0)) > _FIXES_AGREE_M:
        return None  # One of them is wrong, and nothing says which.
    return from_exif or from_xmp


def _letter(value: object) -> str:
    return value[:1].upper() if isinstance(value, str) else ""


def _degrees(parts: object, sign: int | None) -> float | None:
    if sign is None or not isinstance(parts, tuple) or len(parts) != 3:
        return None
    degrees, minutes, seconds = number(parts[0], 0, 180), number(parts[1], 0, 60), number(parts[2], 0, 60)
    if degrees is None or minutes is None or seconds is None:
        return None
    return sign * (degrees + minutes / 60 + seconds / 3600)


def _recorded_wh(tags: Tags) -> tuple[float, float] | None:
    """The size that the camera wrote, longer side first. Many editors leave it as it was."""
    a, b = (number(tags.details.get(tag), 1, 10**6) for tag in (Base.ExifImageWidth, Base.ExifImageHeight))
    return (max(a, b), min(a, b)) if a and b else None


def _is_reframed(tags: Tags, aspect: float) -> bool:
    if tags.xmp.get("HasCrop") == "True" or "ProjectionType" in tags.xmp:
        return True
    recorded = _recorded_wh(tags)
    expected = (recorded[0] / recorded[1],) if recorded else _CAMERA_ASPECTS
    return not all(
        any(math.isclose(aspect, one, rel_tol=0.01) for one in aspects) for aspects in (expected, _CAMERA_ASPECTS)
    )


def _focal(tags: Tags, aspect: float) -> tuple[float | None, float]:
    """The focal length in sensor widths, and its relative error."""
    zoom = number(tags.details.get(Base.DigitalZoomRatio), 1, 500) or 1
    equivalent_mm = number(tags.details.get(Base.FocalLengthIn35mmFilm), 10, 10_000)
    nominal = equivalent_mm and focal_from_35mm(equivalent_mm, aspect)
    error = _UNCORRECTED_LENS_ERROR if tags.xmp.get("DewarpFlag") == "0" else FOCAL_ERROR
    calibrated = _calibrated(tags)
    if calibrated and (not nominal or any(math.isclose(calibrated * z, nominal, rel_tol=0.15) for z in (1, zoom))):
        return calibrated * zoom, error
    # The equivalent length may or may not count the zoom already: the error allows for both.
    return nominal and nominal * zoom, (1 + error) * zoom - 1


def _calibrated(tags: Tags) -> float | None:
    """DJI gives it in pixels of the picture as taken, whose width is twice its optical centre."""
    focal_px = number(tags.xmp.get("CalibratedFocalLength"), 100, 10**6)
    centre_px = number(tags.xmp.get("CalibratedOpticalCenterX"), 100, 10**5)
    width_px = 2 * centre_px if centre_px else (_recorded_wh(tags) or (None,))[0]
    return focal_px / width_px if focal_px and width_px else None
