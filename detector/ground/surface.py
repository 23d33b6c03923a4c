"""The ground that a camera's rays are cut with. Vectors are metres north, east and down from the camera."""

from dataclasses import dataclass, replace

import numpy as np

from detector.boxes import Floats
from detector.ground.camera import Camera
from detector.ground.terrain import Terrain

HEIGHT_ERROR_M = 3.0
BAROMETER_ERROR = 0.03
# How steeply the ground may rise or fall, away from where it is known.
GROUND_SLOPE = 0.15
# A recorded altitude may count from the ellipsoid, or come from a barometer that nobody set.
ALTITUDE_ERROR_M = 15.0
_MEASURED_ERROR_M = 1.0
_RELIEF_NEIGHBOURS = 4
# In camera heights. Longer steps would pass through a ridge.
_MARCH = np.geomspace(0.02, 60, 400)


@dataclass(frozen=True)
class Surface:
    """Level, or the plane and relief that the overlap showed, `height_m` under the camera; or else a terrain model.

    With one, `elevation_m` is the camera's in it, and `error_m` how far off that may be.
    """

    camera: Camera
    height_m: float
    terrain: Terrain | None = None
    elevation_m: float = 0.0
    error_m: float = 0.0

    def cut(self, rays: Floats, lower_m: Floats | float = 0.0) -> Floats:
        """Where each ray meets the ground, were that `lower_m` further down. NaN where it does not."""
        if self.terrain:
            return self._marched(rays, self.terrain, np.reshape(lower_m, (-1, 1)))
        on_plane = self._on_plane(rays, lower_m)
        return self._on_plane(rays, lower_m - self._relief(on_plane)[0]) if self.camera.overlap else on_plane

    def beneath(self, offsets: Floats) -> Floats:
        """The points of the plane and its relief at (N, 2) metres north and east."""
        slope = self.camera.overlap.slope if self.camera.overlap else (0, 0)
        return np.column_stack([offsets, self.height_m - offsets @ slope - self._relief(offsets)[0]])

    def height_error_m(self, ground: Floats) -> Floats:
        """How far off the ground's height may be at these points."""
        if self.terrain:
            return np.full(len(ground), self.error_m)
        if not (overlap := self.camera.overlap):
            return HEIGHT_ERROR_M + BAROMETER_ERROR * self.height_m + GROUND_SLOPE * np.hypot(*ground[:, :2].T)
        rise_m, away_m = self._relief(ground)
        # What rises above the plane may be treetops, with the person beneath.
        measured_m = np.hypot(_MEASURED_ERROR_M, overlap.scale_error * self.height_m)
        return np.sqrt(measured_m**2 + rise_m**2 + (GROUND_SLOPE * away_m) ** 2)

    def _on_plane(self, rays: Floats, lower_m: Floats | float) -> Floats:
        descent = rays[:, 2] + rays[:, :2] @ (self.camera.overlap.slope if self.camera.overlap else (0, 0))
        return rays * (np.maximum(self.height_m + lower_m, 0) / np.where(descent > 0, descent, np.nan))[:, None]

    def _relief(self, ground: Floats) -> tuple[Floats, Floats]:
        """The rise of the nearest ties, and the distance to one. The lowest may be false, and the higher ones trees."""
        relief = np.array((self.camera.overlap and self.camera.overlap.relief) or [(0, 0, 0)])
        away_m = np.hypot(ground[:, :1] - relief[:, 0], ground[:, 1:2] - relief[:, 1])
        rises_m = np.sort(relief[away_m.argsort(1)[:, :_RELIEF_NEIGHBOURS], 2], axis=1)
        return rises_m[:, :2].max(1), away_m.min(1)

    def _marched(self, rays: Floats, terrain: Terrain, lower_m: Floats) -> Floats:
        units = rays / np.linalg.norm(rays, axis=1, keepdims=True)
        steps_m = np.append(0, _MARCH * max(self.height_m, 20))
        path = units[:, None] * steps_m[:, None]
        above_m = self.elevation_m + lower_m - path[..., 2] - terrain.at(*self.camera.degrees_at(path))
        rows, hit = np.arange(len(rays)), np.argmax(above_m[:, 1:] <= 0, axis=1)
        before, after = above_m[rows, hit].clip(1e-9), above_m[rows, hit + 1]
        share = before / np.where(after <= 0, before - after, np.nan)
        return units * (steps_m[hit] + share * np.diff(steps_m)[hit])[:, None]


def surface_of(camera: Camera, ground_offset_m: float = 0, terrain: Terrain | None = None) -> Surface:
    """A terrain model is left aside where it has no height under the camera.

    The camera's height in one comes from the overlap; failing that, from the take-off point's, from the recorded
    altitude, or from taking off level with the ground beneath the camera.
    """
    height_m = camera.overlap.height_m if camera.overlap else (camera.height_m or 0) - ground_offset_m
    surface = Surface(camera, height_m)
    if not terrain or np.isnan(beneath_m := float(terrain.at(camera.latitude, camera.longitude))):
        return surface
    if overlap := camera.overlap:
        ties = np.array([(0, 0, 0), *overlap.relief])
        depths_m = height_m - ties[:, :2] @ overlap.slope - ties[:, 2]
        elevations_m = terrain.at(*camera.degrees_at(ties)) + depths_m
        elevation_m = float(np.nanmedian(elevations_m))
        error_m = np.hypot(
            _MEASURED_ERROR_M + 2 * np.nanmedian(abs(elevations_m - elevation_m)), overlap.scale_error * height_m
        )
    elif camera.over_ground:
        elevation_m, error_m = beneath_m + (camera.height_m or 0), HEIGHT_ERROR_M
    elif terrain.take_off_m is not None and camera.height_m is not None:
        elevation_m, error_m = (
            terrain.take_off_m + camera.height_m,
            HEIGHT_ERROR_M + BAROMETER_ERROR * abs(camera.height_m),
        )
    elif camera.altitude_m is not None and camera.altitude_m > beneath_m + HEIGHT_ERROR_M:
        elevation_m, error_m = camera.altitude_m, ALTITUDE_ERROR_M
    else:
        elevation_m, error_m = beneath_m + height_m, ALTITUDE_ERROR_M
    return replace(surface, height_m=elevation_m - beneath_m, terrain=terrain, elevation_m=elevation_m, error_m=error_m)
