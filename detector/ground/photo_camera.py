"""The camera of a photo, from EXIF and its maker's XMP."""

import math
from pathlib import Path

import pymap3d
from PIL.ExifTags import GPS, Base

from detector.ground import makers
from detector.ground.camera import FOCAL_ERROR, GPS_ERROR_M, Camera, fix, focal_from_35mm, height, number
from detector.ground.photo_tags import Tags, read_tags

_CAMERA_ASPECTS = (16 / 13, 5 / 4, 324 / 256, 336 / 256, 4 / 3, 3 / 2, 16 / 10, 16 / 9, 4096 / 2160)
_UNITS_MM: dict[float, float] = {2: 25.4, 3: 10, 4: 1, 5: 0.001}
_FIXES_AGREE_M = 100
_UNCORRECTED_LENS_ERROR = 0.2


def read_camera(path: Path) -> Camera | None:
    """The place from EXIF GPS or XMP, with the height, angles and focal length where they are recorded.

    None where the photo does not say where it was taken, or its two fixes disagree. Never raises for a damaged file.
    """
    tags = read_tags(path)
    if tags is None or min(tags.size_wh) < 1 or isinstance(place := _place(tags), str):
        return None
    (across, down), orientation = tags.size_wh, tags.orientation
    # Sensors are wider than tall. Here the pixels were turned, and the tag turns them back.
    if down > across and orientation >= 5:
        across, down, orientation = down, across, 1
    yaw, pitch, roll = makers.angles(tags)
    over_take_off_m, over_ground_m = (
        height(tags.xmp.get(n)) for n in ("RelativeAltitude", "Camera:AboveGroundAltitude")
    )
    focal, focal_error = _focal(tags, across / down)
    return Camera(
        *place,
        height_m=over_ground_m if over_take_off_m is None else over_take_off_m,
        over_ground=over_take_off_m is None and over_ground_m is not None,
        yaw_deg=yaw,
        pitch_deg=pitch,
        roll_deg=roll,
        focal=focal,
        orientation=orientation,
        reframed=_is_reframed(tags, across / down),
        gps_error_m=number(tags.gps.get(GPS.GPSHPositioningError), GPS_ERROR_M, 100_000) or GPS_ERROR_M,
        focal_error=focal_error,
        altitude_m=_altitude_m(tags),
        lens_unknown=not focal and bool(_focal_mm(tags)),
    )


def why_no_camera(path: Path) -> str:
    """For a photo that `read_camera` gives none for."""
    place = (tags := read_tags(path)) and _place(tags)
    return place if isinstance(place, str) else "the stored photo cannot be read"


def _place(tags: Tags) -> tuple[float, float] | str:
    """Or else the reason that there is none."""
    gps, xmp = tags.gps, tags.xmp
    if _letter(gps.get(GPS.GPSStatus)) == "V" or xmp.get("GpsStatus") == "Invalid":
        return "the GPS had no fix"
    from_exif = fix(
        _degrees(gps.get(GPS.GPSLatitude), {"N": 1, "S": -1}.get(_letter(gps.get(GPS.GPSLatitudeRef)))),
        _degrees(gps.get(GPS.GPSLongitude), {"E": 1, "W": -1}.get(_letter(gps.get(GPS.GPSLongitudeRef)))),
    )
    from_xmp = fix(xmp.get("GpsLatitude"), xmp.get("GpsLongitude", xmp.get("GpsLongtitude")))
    from_xmp = from_xmp or fix(xmp.get("Latitude"), xmp.get("Longitude"))
    if from_exif and from_xmp and math.hypot(*pymap3d.geodetic2enu(*from_exif, 0, *from_xmp, 0)) > _FIXES_AGREE_M:
        return "the photo's two GPS positions disagree"  # One of them is wrong, and nothing says which.
    written = GPS.GPSLatitude in gps or "GpsLatitude" in xmp
    return from_exif or from_xmp or ("the GPS position is empty or damaged" if written else "no GPS position recorded")


def _altitude_m(tags: Tags) -> float | None:
    metres = height(tags.gps.get(GPS.GPSAltitude))
    if metres is None:
        return height(tags.xmp.get("AbsoluteAltitude"))
    return -metres if tags.gps.get(GPS.GPSAltitudeRef) in (1, b"\x01") else metres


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
    nominal = focal_from_35mm(equivalent_mm, aspect) if equivalent_mm else _from_sensor(tags)
    error = _UNCORRECTED_LENS_ERROR if tags.xmp.get("DewarpFlag") == "0" else FOCAL_ERROR
    calibrated = _calibrated(tags)
    if calibrated and (not nominal or any(math.isclose(calibrated * z, nominal, rel_tol=0.15) for z in (1, zoom))):
        return calibrated * zoom, error
    # The equivalent length may or may not count the zoom already: the error allows for both.
    return nominal and nominal * zoom, (1 + error) * zoom - 1


def _focal_mm(tags: Tags) -> float | None:
    return number(tags.details.get(Base.FocalLength), 0.5, 5000)


def _from_sensor(tags: Tags) -> float | None:
    """From the true focal length, where the model or the pixels' pitch gives the sensor's width."""
    width_px = (_recorded_wh(tags) or (max(tags.size_wh),))[0]
    per_unit = number(tags.details.get(Base.FocalPlaneXResolution), 1, 10**7)
    unit_mm = _UNITS_MM.get(number(tags.details.get(Base.FocalPlaneResolutionUnit, 2), 2, 5) or 0)
    by_pitch_mm = number(per_unit and unit_mm and width_px / per_unit * unit_mm, 1, 60)
    width_mm, focal_mm = makers.sensor_width_mm(tags.model, width_px) or by_pitch_mm, _focal_mm(tags)
    return focal_mm / width_mm if focal_mm and width_mm else None


def _calibrated(tags: Tags) -> float | None:
    """DJI and Skydio give it in pixels of the picture as taken, whose width is twice its optical centre."""
    focal_px = number(tags.xmp.get("CalibratedFocalLengthX", tags.xmp.get("CalibratedFocalLength")), 100, 10**6)
    centre_px = number(tags.xmp.get("CalibratedOpticalCenterX"), 100, 10**5)
    width_px = 2 * centre_px if centre_px else (_recorded_wh(tags) or (None,))[0]
    return focal_px / width_px if focal_px and width_px else None
