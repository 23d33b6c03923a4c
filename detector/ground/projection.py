"""Boxes and whole pictures, projected onto the ground. Vectors are metres north, east and down from the camera."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from detector.boxes import Floats
from detector.ground.camera import Camera
from detector.ground.surface import Surface, surface_of
from detector.ground.terrain import Terrain

MIN_DEPRESSION_DEG = 10.0
MIN_HEIGHT_M = 2.0
TILT_ERROR_DEG = 2.0
# A person who is shorter than this in a picture is too small to find.
SMALLEST_PERSON_PX = 10
_PERSON_HEIGHT_M, _PERSON_WIDTH_M = 1.7, 0.4
# For each EXIF orientation: upright (right, down) to the sensor's.
TO_SENSOR = {
    1: [[1, 0], [0, 1]],
    2: [[-1, 0], [0, 1]],
    3: [[-1, 0], [0, -1]],
    4: [[1, 0], [0, -1]],
    5: [[0, 1], [1, 0]],
    6: [[0, 1], [-1, 0]],
    7: [[0, -1], [-1, 0]],
    8: [[0, -1], [1, 0]],
}


TOO_FAR = "too near the horizon"


@dataclass(frozen=True)
class Position:
    """A person's place, good to `radius_m`; or the camera's, with no radius and the reason in `camera_only`.

    Unless it is `checked` against overlapping photos, the radius holds only if the camera's tags are right.
    """

    latitude: float
    longitude: float
    radius_m: float | None = None
    camera_only: str | None = None
    checked: bool = False

    def __str__(self) -> str:
        degrees = f"{self.latitude:.6f}, {self.longitude:.6f}"
        if self.radius_m is None:
            return f"{degrees}: the camera's position, not the person's ({self.camera_only})"
        return f"{degrees} ± {np.ceil(self.radius_m):.0f} m{'' if self.checked else ', unchecked'}"


def why_not_projected(camera: Camera, ground_offset_m: float = 0, terrain: Terrain | None = None) -> str | None:
    """What keeps this whole picture off the ground, if anything."""
    return _obstacle(surface_of(camera, ground_offset_m, terrain))


def _obstacle(surface: Surface) -> str | None:
    camera = surface.camera
    angles = camera.yaw_deg, camera.pitch_deg, camera.roll_deg
    has_height = camera.height_m is not None or camera.overlap or surface.elevation_m == camera.altitude_m
    missing = {
        "height" if camera.altitude_m is None else "height above the ground": not has_height,
        "heading" if angles.count(None) == 1 and camera.yaw_deg is None else "gimbal angles": None in angles,
        "focal length": camera.focal is None and not camera.lens_unknown,
    }
    if any(missing.values()):
        return "no " + " or ".join(name for name, is_missing in missing.items() if is_missing) + " recorded"
    if camera.focal is None:
        return "the size of this camera's sensor is not known"
    if camera.reframed:
        return "the picture was cropped, turned or stitched"
    if surface.height_m < MIN_HEIGHT_M:
        return f"the camera is under {MIN_HEIGHT_M:g} m above the ground"
    return None


def locate(
    camera: Camera,
    size_wh: tuple[int, int],
    xyxy: ArrayLike,
    ground_offset_m: float = 0,
    terrain: Terrain | None = None,
) -> list[Position]:
    """One position for each of (N, 4) boxes, in pixels of the upright picture, whose size is `size_wh`.

    A pinhole camera's ray through the person's feet is cut with the `terrain`, or the ground that the overlap showed,
    or else level ground, `ground_offset_m` above the take-off point. The radius adds up the errors of GPS, height,
    angles and lens, and the overlap's misfit. Where the camera's record is not enough, or the ray is too near the
    horizon, the position is the camera's, and `camera_only` says why.
    """
    boxes = np.asarray(xyxy, np.float64).reshape(-1, 4)
    surface = surface_of(camera, ground_offset_m, terrain)
    if reason := _obstacle(surface):
        return [Position(camera.latitude, camera.longitude, camera_only=reason)] * len(boxes)
    axes = _axes(camera, size_wh)
    rays = _rays(axes, _feet(axes, boxes - np.tile(size_wh, 2) / 2))
    ground = surface.cut(rays)
    radii = _radii_m(surface, rays, ground, axes[2])
    is_steep = _off_nadir(rays) <= np.radians(90 - MIN_DEPRESSION_DEG)
    found = [
        Position(*place, radius, checked=bool(camera.overlap))
        if steep and np.isfinite(radius)
        else Position(camera.latitude, camera.longitude, camera_only=TOO_FAR)
        for place, radius, steep in zip(_degrees(camera, ground), radii.tolist(), is_steep, strict=True)
    ]
    # A ray that leaves the terrain model is cut as if there were none.
    if surface.terrain and any(one.camera_only for one in found):
        plain = locate(camera, size_wh, boxes, ground_offset_m)
        return [other if one.camera_only else one for one, other in zip(found, plain, strict=True)]
    return found


def on_ground(
    camera: Camera, size_wh: tuple[int, int], xyxy: Floats, ground_offset_m: float = 0
) -> tuple[Floats, Floats]:
    """Each box's (latitude, longitude) without a terrain model, and the metres to a pixel there."""
    axes = _axes(camera, size_wh)
    ground = surface_of(camera, ground_offset_m).cut(_rays(axes, _feet(axes, xyxy - np.tile(size_wh, 2) / 2)))
    return np.column_stack(camera.degrees_at(ground)), ground @ axes[2] * np.linalg.norm(axes[0])


def footprint(
    camera: Camera,
    size_wh: tuple[int, int],
    ground_offset_m: float = 0,
    terrain: Terrain | None = None,
    person_px: float = 0,
) -> list[tuple[float, float]]:
    """(latitude, longitude) around the ground that is in view and far enough below the horizon; empty if none is.

    With `person_px`, only the part where a person is at least that long.
    """
    surface = surface_of(camera, ground_offset_m, terrain)
    if _obstacle(surface):
        return []
    around = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    depression = np.full_like(around, np.tan(np.radians(MIN_DEPRESSION_DEG)))
    outline, axes = np.column_stack([np.cos(around), np.sin(around), depression]), _axes(camera, size_wh)
    corners = _rays(axes, np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * np.divide(size_wh, 2))
    for side in np.cross(corners, np.roll(corners, -1, axis=0)):
        outline = _clipped(outline, side * np.sign(side @ axes[2]))
    ground = surface.cut(outline)
    ground = np.where(np.isnan(ground), outline * surface.height_m / outline[:, 2:], ground)
    if person_px:
        ground = _clipped(ground, -axes[2], _PERSON_HEIGHT_M / person_px / float(np.linalg.norm(axes[0])))
    return _degrees(camera, ground)


def in_picture(camera: Camera, size_wh: tuple[int, int], places: Floats, ground_offset_m: float = 0) -> Floats:
    """(N, 3): the pixel that shows each (latitude, longitude), and the pixels to a metre there. NaN if none does."""
    surface = surface_of(camera, ground_offset_m)
    if _obstacle(surface):
        return np.full((len(places), 3), np.nan)
    axes = _axes(camera, size_wh)
    steps = np.linalg.solve(axes.T, surface.beneath(camera.offsets_of(places)).T).T
    depths_m = np.where(steps[:, 2:] > 0, steps[:, 2:], np.nan)
    from_centre = steps[:, :2] / depths_m
    found = np.hstack([from_centre + np.divide(size_wh, 2), 1 / depths_m / np.linalg.norm(axes[0])])
    return np.where((np.abs(from_centre) <= np.divide(size_wh, 2)).all(1, keepdims=True), found, np.nan)


def _axes(camera: Camera, size_wh: tuple[int, int]) -> Floats:
    """Rows: a step of one upright pixel to the right, one down, and the line of sight."""
    assert camera.focal is not None
    angles = camera.yaw_deg, camera.pitch_deg, camera.roll_deg
    ahead, right, down = scipy.spatial.transform.Rotation.from_euler("ZYX", angles, degrees=True).as_matrix().T
    steps = np.transpose(TO_SENSOR[camera.orientation]) @ np.array([right, down]) / (camera.focal * max(size_wh))
    return np.vstack([steps, ahead])


def _rays(axes: Floats, from_centre_px: Floats) -> Floats:
    return from_centre_px @ axes[:2] + axes[2]


def _off_nadir(rays: Floats) -> Floats:
    return np.arctan2(np.hypot(rays[:, 0], rays[:, 1]), rays[:, 2])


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


def _radii_m(surface: Surface, rays: Floats, ground: Floats, ahead: Floats) -> Floats:
    """How far each error would move each point. They are independent, so they add as squares. NaN for too far."""
    camera = surface.camera
    tilt = np.radians(TILT_ERROR_DEG + camera.turning_deg)
    bearing, raised = np.arctan2(rays[:, 1], rays[:, 0]), _off_nadir(rays) + tilt
    tilted = np.column_stack([np.cos(bearing) * np.sin(raised), np.sin(bearing) * np.sin(raised), np.cos(raised)])
    # The same pixels, were the lens as much wider as its error allows.
    wider = rays + camera.focal_error * (rays - ahead)
    moved = surface.cut(tilted), surface.cut(wider), surface.cut(rays, surface.height_error_m(ground))
    squares = np.square(np.subtract(moved, ground)[..., :2]).sum(axis=(0, 2))
    turn = np.radians(min(camera.yaw_error_deg + camera.turning_deg, 180))
    squares += (2 * np.sin(turn / 2) * np.hypot(*ground[:, :2].T)) ** 2
    squares += camera.gps_error_m**2 + (camera.overlap.misfit_m**2 if camera.overlap else 0)
    return np.where(np.maximum(raised, _off_nadir(wider) + tilt) < np.radians(89), np.sqrt(squares), np.nan)


def _clipped(outline: Floats, normal: Floats, offset: float = 0) -> Floats:
    """The part of a convex outline that is no more than `offset` behind the camera, going by `normal`."""
    kept = []
    for here, following in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        a, b = here @ normal + offset, following @ normal + offset
        if a >= 0:
            kept.append(here)
        if a * b < 0:
            kept.append(here + (following - here) * a / (a - b))
    return np.reshape(kept, (-1, 3))


def _degrees(camera: Camera, ground: Floats) -> list[tuple[float, float]]:
    latitudes, longitudes = camera.degrees_at(ground)
    return list(zip(latitudes.tolist(), longitudes.tolist(), strict=True))
