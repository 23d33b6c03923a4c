"""What differs between the makers of aircraft: how they write a camera's angles, and how wide their sensors are."""

import numpy as np
import scipy

from detector.ground.camera import euler_angles, gimbal, number
from detector.ground.photo_tags import Tags

Angles = tuple[float | None, float | None, float | None]

_AXES = "Yaw", "Pitch", "Roll"
# DJI and the newer Autels; Parrot; Skydio. All count as `Camera` does.
_ANGLE_TAGS = "Gimbal{}Degree", "Camera{}Degree", "CameraOrientationNED{}"
# No gimbal looks this far back, so such a pitch counts from level, as the Autel XL715 writes it.
_BACKWARDS_DEG = -20

# By EXIF's model.
_SENSORS_MM = {
    4.87: ("FC6360",),
    5.98: ("ANAFI",),
    6.17: ("FC220", "FC300C", "FC300S", "FC300X", "FC330", "FC350", "FC2103", "FC2204", "FC7203", "FC7303"),
    6.4: ("FC3170", "XT701", "VT300-Z_13"),
    7.4: ("VT300-Z_50", "VT300-L_50", "V100-L_50"),
    9.6: ("FC3582", "FC8482"),
    13.1: ("VT300-L_93", "V100-L_93"),
    13.2: ("FC3411", "FC6310", "FC6310R", "FC6310S", "FC6510", "L1D-20C", "XT705"),
    17.3: ("FC550", "FC6520", "L2D-20C"),
    35.9: ("ZENMUSEP1",),
}
# These name their colour cameras alike, so only a picture of the thermal sensor's width is taken for one.
_THERMAL_PX = 640
_THERMAL_SENSORS_MM = {
    7.68: ("M30T", "M3T", "MAVIC2-ENTERPRISE-ADVANCED", "ZH20T", "XT709", "VT300-Z_40", "VT300-L_40"),
    10.88: ("XT2",),
}


def angles(tags: Tags) -> Angles:
    """Yaw, pitch and roll, as `Camera` takes them."""
    for pattern in _ANGLE_TAGS:
        if any(written := [tags.xmp.get(pattern.format(axis)) for axis in _AXES]):
            yaw, pitch, roll = gimbal(*written)
            # DJI's early Minis log no gimbal yaw, and their camera always faces the way the aircraft does.
            if yaw == 0 and tags.model.startswith("FC7"):
                yaw = number(tags.xmp.get("FlightYawDegree"), -360, 360)
            return yaw, pitch, roll
    return _from_pix4d(tags)


def _from_pix4d(tags: Tags) -> Angles:
    """The older Autels' angles are those of a body whose camera looks straight down."""
    yaw, pitch, roll = (number(tags.xmp.get(f"Camera:{axis}"), -360, 360) for axis in _AXES)
    if yaw is None or pitch is None or roll is None:
        return None, None, None
    if pitch < _BACKWARDS_DEG or tags.model == "XL715":
        return gimbal(yaw, pitch, roll)
    turn = scipy.spatial.transform.Rotation.from_euler
    looking = turn("ZYX", [yaw, pitch, roll], degrees=True) * turn("Y", -90, degrees=True)
    yaw, pitch, roll = np.degrees(euler_angles(looking.as_matrix())).tolist()
    return yaw, pitch, roll


def sensor_width_mm(model: str, width_px: float) -> float | None:
    known = _SENSORS_MM | (_THERMAL_SENSORS_MM if width_px == _THERMAL_PX else {})
    return next((width_mm for width_mm, models in known.items() if model.upper() in models), None)
