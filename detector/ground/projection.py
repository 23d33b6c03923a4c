"""Boxes and whole pictures, projected onto level ground. Vectors are metres north, east and down from the camera."""

from dataclasses import dataclass

import numpy as np
import pymap3d
import scipy
from numpy.typing import ArrayLike

from detector.boxes import Floats
from detector.ground.camera import Camera

MIN_DEPRESSION_DEG = 10.0
MIN_HEIGHT_M = 2.0
YAW_ERROR_DEG = 5.0
TILT_ERROR_DEG = 2.0
HEIGHT_ERROR_M = 3.0
BAROMETER_ERROR = 0.03
GROUND_SLOPE = 0.05
_PERSON_HEIGHT_M, _PERSON_WIDTH_M = 1.7, 0.4
# For each EXIF orientation: upright (right, down) to the sensor's.
_TO_SENSOR = {
    1: [[1, 0], [0, 1]],
    2: [[-1, 0], [0, 1]],
    3: [[-1, 0], [0, -1]],
    4: [[1, 0], [0, -1]],
    5: [[0, 1], [1, 0]],
    6: [[0, 1], [-1, 0]],
    7: [[0, -1], [-1, 0]],
    8: [[0, -1], [1, 0]],
}


@dataclass(frozen=True)
class Position:
    """A person's place, good to `radius_m`; or the camera's, with no radius and the reason in `camera_only`."""

    latitude: float
    longitude: float
    radius_m: float | None = None
    camera_only: str | None = None

    def __str__(self) -> str:
        degrees = f"{self.latitude:.6f}, {self.longitude:.6f}"
        if self.radius_m is None:
            return f"{degrees}: the camera's position, not the person's ({self.camera_only})"
        return f"{degrees} ± {np.ceil(self.radius_m):.0f} m"


def why_not_projected(camera: Camera, ground_offset_m: float = 0) -> str | None:
    """What keeps this whole picture off the ground, if anything."""
    needs = {
        "height": camera.height_m,
        "gimbal angles": None if None in (camera.yaw_deg, camera.pitch_deg) else camera.roll_deg,
        "focal length": camera.focal,
    }
    if missing := [name for name, value in needs.items() if value is None]:
        return "no " + " or ".join(missing) + " recorded"
    if camera.reframed:
        return "the picture was cropped, turned or stitched"
    if _height(camera, ground_offset_m) < MIN_HEIGHT_M:
        return f"the camera is under {MIN_HEIGHT_M:g} m above the ground"
    return None


def locate(camera: Camera, size_wh: tuple[int, int], xyxy: ArrayLike, ground_offset_m: float = 0) -> list[Position]:
    """One position for each of (N, 4) boxes, in pixels of the upright picture, whose size is `size_wh`.

    A pinhole camera's ray through the person's feet is cut with level ground, `ground_offset_m` above the take-off
    point. The radius adds up the errors of GPS, height, angles and lens. Where the camera's record is not enough, or
    the ray is too near the horizon, the position is the camera's, and `camera_only` says why.
    """
    boxes = np.asarray(xyxy, np.float64).reshape(-1, 4)
    if reason := why_not_projected(camera, ground_offset_m):
        return [Position(camera.latitude, camera.longitude, camera_only=reason)] * len(boxes)
    axes, height_m = _axes(camera, size_wh), _height(camera, ground_offset_m)
    rays = _rays(axes, _feet(axes, boxes - np.tile(size_wh, 2) / 2))
    # The same pixels, were the lens as much wider as its error allows.
    wider = rays + camera.focal_error * (rays - axes[2])
    steep = (_off_nadir(rays) <= np.radians(90 - MIN_DEPRESSION_DEG)) & (
        np.maximum(_off_nadir(rays), _off_nadir(wider)) < np.radians(89 - TILT_ERROR_DEG - camera.turning_deg)
    )
    ground = _on_ground(rays[steep], height_m)
    lens_m = np.linalg.norm(_on_ground(wider[steep], height_m) - ground, axis=1)
    radii = np.hypot(_error_m(camera, height_m, _off_nadir(rays[steep])), lens_m)
    placed = (Position(*place, radius) for place, radius in zip(_degrees(camera, ground), radii.tolist(), strict=True))
    too_far = Position(camera.latitude, camera.longitude, camera_only="too near the horizon")
    return [next(placed) if one else too_far for one in steep]


def footprint(camera: Camera, size_wh: tuple[int, int], ground_offset_m: float = 0) -> list[tuple[float, float]]:
    """(latitude, longitude) around the ground that is in view and far enough below the horizon; empty if none is."""
    if why_not_projected(camera, ground_offset_m):
        return []
    height_m = _height(camera, ground_offset_m)
    reach_m = height_m / np.tan(np.radians(MIN_DEPRESSION_DEG))
    around = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    outline = np.column_stack([reach_m * np.cos(around), reach_m * np.sin(around), np.full_like(around, height_m)])
    axes = _axes(camera, size_wh)
    corners = _rays(axes, np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * np.divide(size_wh, 2))
    for side in np.cross(corners, np.roll(corners, -1, axis=0)):
        outline = _clipped(outline, side * np.sign(side @ axes[2]))
    return _degrees(camera, outline)


def _height(camera: Camera, ground_offset_m: float) -> float:
    assert camera.height_m is not None
    return camera.height_m - ground_offset_m


def _axes(camera: Camera, size_wh: tuple[int, int]) -> Floats:
    """Rows: a step of one upright pixel to the right, one down, and the line of sight."""
    assert camera.focal is not None
    angles = camera.yaw_deg, camera.pitch_deg, camera.roll_deg
    ahead, right, down = scipy.spatial.transform.Rotation.from_euler("ZYX", angles, degrees=True).as_matrix().T
    steps = np.transpose(_TO_SENSOR[camera.orientation]) @ np.array([right, down]) / (camera.focal * max(size_wh))
    return np.vstack([steps, ahead])


def _rays(axes: Floats, from_centre_px: Floats) -> Floats:
    return from_centre_px @ axes[:2] + axes[2]


def _off_nadir(rays: Floats) -> Floats:
    return np.arctan2(np.hypot(rays[:, 0], rays[:, 1]), rays[:, 2])


def _on_ground(rays: Floats, height_m: float) -> Floats:
    return rays * height_m / rays[:, 2:]


def _feet(axes: Floats, boxes: Floats) -> Floats:
    """Where each person touches the ground: the box's centre from straight above, and from the side, the edge
    that a plumb line points to. In a photo taken straight down, that is the edge nearest the middle."""
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    vertical = np.linalg.solve(axes.T, [0, 0, 1])
    plumb = vertical[:2] - centres * vertical[2]
    to_edge = np.min((halves + 1e-9) / np.maximum(np.abs(plumb), 1e-9), axis=1)
    angle = _off_nadir(_rays(axes, centres))
    body, base = _PERSON_HEIGHT_M * np.sin(angle), _PERSON_WIDTH_M * np.abs(np.cos(angle))
    return centres + plumb * (to_edge * body / (body + base))[:, None]


def _error_m(camera: Camera, height_m: float, off_nadir: Floats) -> Floats:
    """Independent errors, so they add as squares."""
    distance_m = height_m * np.tan(off_nadir)
    heading_m = distance_m * np.radians(YAW_ERROR_DEG + camera.turning_deg)
    tilt_m = height_m * np.tan(off_nadir + np.radians(TILT_ERROR_DEG + camera.turning_deg)) - distance_m
    ground_m = (HEIGHT_ERROR_M + BAROMETER_ERROR * height_m + GROUND_SLOPE * distance_m) * np.tan(off_nadir)
    return np.sqrt(camera.gps_error_m**2 + heading_m**2 + tilt_m**2 + ground_m**2)


def _clipped(outline: Floats, normal: Floats) -> Floats:
    """The part of a convex outline on the side of a plane through the camera that `normal` points to."""
    kept = []
    for here, following in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        a, b = here @ normal, following @ normal
        if a >= 0:
            kept.append(here)
        if a * b < 0:
            kept.append(here + (following - here) * a / (a - b))
    return np.reshape(kept, (-1, 3))


def _degrees(camera: Camera, ground: Floats) -> list[tuple[float, float]]:
    if not len(ground):
        return []
    latitudes, longitudes, _ = pymap3d.ned2geodetic(ground[:, 0], ground[:, 1], 0, camera.latitude, camera.longitude, 0)
    return list(zip(np.ravel(latitudes).tolist(), np.ravel(longitudes).tolist(), strict=True))
