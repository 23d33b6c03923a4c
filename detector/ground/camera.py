"""Where a camera was and where it looked, as far as is known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy
from pymap3d import rcurve

from detector.boxes import Floats

GPS_ERROR_M = 5.0
FOCAL_ERROR = 0.05
YAW_ERROR_DEG = 5.0
_FILM_DIAGONAL_MM = math.hypot(36, 24)


@dataclass(frozen=True)
class Overlap:
    """What a photo's neighbours showed. The ground is a plane, `height_m` under the camera, and its relief."""

    height_m: float
    # Metres of rise for each metre north, and east.
    slope: Sequence[float]
    # For some tie points: metres north and east of the camera, and above the plane.
    relief: Sequence[Sequence[float]]
    # How far apart the photos put their tie points, and the share by which their common scale may be off.
    misfit_m: float
    scale_error: float
    # The tags that were wrong: "heading", "tilt", "height" or "GPS".
    corrected: Sequence[str] = ()
    turned_deg: float = 0.0  # How far off the recorded heading was.


@dataclass(frozen=True)
class Camera:
    """WGS 84. None is unknown. Errors are bounds meant to hold about 19 times in 20.

    Angles are DJI's, applied in this order: yaw clockwise from north, pitch up from level (-90 is straight
    down), roll clockwise about the line of sight.
    """

    latitude: float
    longitude: float
    height_m: float | None = None  # Above the take-off point.
    yaw_deg: float | None = None
    pitch_deg: float | None = None
    roll_deg: float | None = None
    focal: float | None = None  # In sensor widths, so that it holds for a resized copy too.
    orientation: int = 1  # The EXIF turn from the sensor's picture to the upright one.
    reframed: bool = False  # Cropped, stitched or turned afterwards: the angles no longer fit the pixels.
    gps_error_m: float = GPS_ERROR_M
    focal_error: float = FOCAL_ERROR
    turning_deg: float = 0.0  # How far the gimbal may have turned since its angles were logged.
    altitude_m: float | None = None  # Above the sea.
    over_ground: bool = False  # The height counts from the ground beneath, as Parrot's does.
    lens_unknown: bool = False  # A focal length is recorded, but not what it comes to on this sensor.
    yaw_error_deg: float = YAW_ERROR_DEG
    overlap: Overlap | None = None  # Without it, nothing has checked the tags.

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Camera":
        """The reverse of `asdict`."""
        return replace(cls(**fields), overlap=fields["overlap"] and Overlap(**fields["overlap"]))

    def degrees_at(self, offsets: Floats) -> tuple[Floats, Floats]:
        """The latitudes and longitudes of (..., 2 or more) metres north and east. Good to a centimetre in 300 m."""
        north_m, east_m = metres_a_degree(self.latitude)
        return self.latitude + offsets[..., 0] / north_m, (self.longitude + offsets[..., 1] / east_m + 180) % 360 - 180

    def offsets_of(self, places: Floats) -> Floats:
        """The reverse, for (N, 2) latitudes and longitudes."""
        return ((places - (self.latitude, self.longitude) + 180) % 360 - 180) * metres_a_degree(self.latitude)


def metres_a_degree(latitude: float) -> tuple[float, float]:
    """North, and east."""
    return math.radians(rcurve.meridian(latitude)), max(math.radians(rcurve.parallel(latitude)), 1e-3)


def number(value: object, low: float, high: float) -> float | None:
    """A value from metadata, unless it is missing, unreadable or out of range."""
    try:
        if isinstance(value, str) and "/" in value:  # XMP's rationals.
            value = float(value.partition("/")[0]) / float(value.partition("/")[2])
        result = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, ArithmeticError):
        return None
    return result if low <= result <= high else None


def fix(latitude: object, longitude: object) -> tuple[float, float] | None:
    """Degrees north and east. Receivers write 0, 0 until they have a fix."""
    north, east = number(latitude, -90, 90), number(longitude, -180, 180)
    return None if north is None or east is None or north == east == 0 else (north, east)


def height(value: object) -> float | None:
    return number(value, -3_000, 10_000)


def gimbal(yaw: object, pitch: object, roll: object) -> tuple[float | None, float | None, float | None]:
    angles = number(yaw, -360, 360), number(pitch, -180, 180), number(roll, -360, 360)
    # Some aircraft write zeros for angles that they do not log.
    return (None, None, None) if angles == (0, 0, 0) else angles


def euler_angles(rotation: Floats) -> Floats:
    """Yaw, pitch and roll, in radians. Straight down any yaw will do, and the roll makes up the rest."""
    yaw, pitch = math.atan2(rotation[1, 0], rotation[0, 0]), -math.asin(min(max(rotation[2, 0], -1), 1))
    rest = scipy.spatial.transform.Rotation.from_euler("ZY", [yaw, pitch]).as_matrix().T @ rotation
    return np.array([yaw, pitch, math.atan2(rest[2, 1], rest[1, 1])])


def focal_from_35mm(focal_mm: float, aspect: float) -> float:
    """The equivalence is by the whole sensor's diagonal, and 16:9 is a band across a 4:3 sensor."""
    sensor_aspect = 4 / 3 if aspect > 1.6 else aspect
    return focal_mm / _FILM_DIAGONAL_MM * math.hypot(1, 1 / sensor_aspect)
