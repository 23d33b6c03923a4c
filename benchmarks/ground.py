"""How far apart the same ground lands from two photos, and how often the error radii cover the gap.

Run as `python -m benchmarks.ground ../shared/files/drone/DJI_0018.JPG ../shared/files/drone/DJI_0022.JPG`,
or on any two drone photos of level ground.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pymap3d

from detector.boxes import Floats
from detector.crops import Pixels
from detector.ground import projection
from detector.ground.camera import Camera
from detector.ground.photo_camera import read_camera
from detector.ground.projection import footprint, locate
from detector.photos import read_photo
from models.opencv import cv2

MIN_MATCHES = 20
# Model-labelled: points on the south-east edge of one straight road, which runs through both sample photos.
ROAD_EDGE_PX = {
    "DJI_0018.JPG": [(3392, 100), (3384, 800), (3376, 1500), (3364, 2200)],
    "DJI_0022.JPG": [(3334, 60), (3308, 1400), (3304, 1700)],
}


def matches(first: Pixels, second: Pixels) -> tuple[Floats, Floats]:
    """Pixels that show the same feature of one plane. Found from the pictures alone, with no metadata."""
    sift = cv2.SIFT.create(8000)
    halves = (cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for rgb in (first, second))
    (keys_a, looks_a), (keys_b, looks_b) = (sift.detectAndCompute(half, None) for half in halves)
    nearest = cv2.BFMatcher().knnMatch(looks_a, looks_b, 2)
    clear = {best.trainIdx: best.queryIdx for best, other in nearest if best.distance < 0.75 * other.distance}
    if len(clear) < 4:
        return np.zeros((0, 2)), np.zeros((0, 2))
    a, b = np.array([keys_a[i].pt for i in clear.values()]) * 2, np.array([keys_b[i].pt for i in clear]) * 2
    on_plane = cv2.findHomography(a, b, cv2.RANSAC, 8)[1].ravel() > 0
    return a[on_plane], b[on_plane]


def metres(places: list[tuple[float, float]], origin: Camera) -> Floats:
    latitudes, longitudes = np.transpose(places)
    return np.column_stack(pymap3d.geodetic2enu(latitudes, longitudes, 0, origin.latitude, origin.longitude, 0)[:2])


def on_ground(camera: Camera, rgb: Pixels, points: Floats, origin: Camera) -> tuple[Floats, Floats]:
    """Metres east and north of `origin`, and radii, which are NaN where a point cannot be projected."""
    found = locate(camera, (rgb.shape[1], rgb.shape[0]), np.hstack([points, points]))
    radii = np.array([one.radius_m for one in found], np.float64)
    return metres([(one.latitude, one.longitude) for one in found], origin), radii


def report(title: str, gaps: Floats, radii: Floats) -> None:
    gaps, radii = gaps[np.isfinite(radii)], radii[np.isfinite(radii)]
    print(
        f"{title}: {len(gaps)} points, median {np.median(gaps):.2f} m, worst {gaps.max():.2f} m; "
        f"radii (median {np.median(radii):.1f} m) cover {np.mean(gaps <= radii):.1%}"
    )


def compare(title: str, cameras: list[Camera], pictures: list[Pixels]) -> None:
    points = matches(*pictures)
    if len(points[0]) < MIN_MATCHES:
        print(f"{title}: only {len(points[0])} features match, as many as by chance, so no ground is shared")
        return
    (a, radii_a), (b, radii_b) = (on_ground(*each, cameras[0]) for each in zip(cameras, pictures, points, strict=True))
    report(title, np.linalg.norm(a - b, axis=1), np.hypot(radii_a, radii_b))


def separation(cameras: list[Camera], pictures: list[Pixels]) -> None:
    a, b = (
        metres(footprint(camera, (rgb.shape[1], rgb.shape[0])), cameras[0])
        for camera, rgb in zip(cameras, pictures, strict=True)
    )
    (step,) = metres([(cameras[1].latitude, cameras[1].longitude)], cameras[0])
    along = step / np.linalg.norm(step)
    print(
        f"The cameras are {np.linalg.norm(step):.1f} m apart. That way, a footprint is {np.ptp(a @ along):.1f} m "
        f"long, and the gap to the second is {(b @ along).min() - (a @ along).max():.1f} m"
    )


def road_edge(cameras: list[Camera], pictures: list[Pixels], names: list[str]) -> None:
    """A line tests position across it only."""
    (a, radii_a), (b, radii_b) = (
        on_ground(camera, rgb, np.array(ROAD_EDGE_PX[name], np.float64), cameras[0])
        for camera, rgb, name in zip(cameras, pictures, names, strict=True)
    )
    across = np.linalg.svd(a - a.mean(axis=0))[2][1]
    gaps = np.abs((b - a.mean(axis=0)) @ across)
    report("The road's edge in the second, from its line in the first", gaps, np.hypot(radii_a.mean(), radii_b))


def turned_view(camera: Camera, rgb: Pixels, pitch_deg: float) -> tuple[Camera, Pixels]:
    """What the same camera would see with its gimbal raised, rendered by OpenCV and not by the code under test."""
    assert camera.focal and camera.pitch_deg
    height, width = rgb.shape[:2]
    lens = np.array([[camera.focal * width, 0, width / 2], [0, camera.focal * width, height / 2], [0, 0, 1]])
    turn = cv2.Rodrigues(np.radians([camera.pitch_deg - pitch_deg, 0, 0]))[0]
    view = cv2.warpPerspective(rgb, lens @ turn @ np.linalg.inv(lens), (width, height))
    return replace(camera, pitch_deg=pitch_deg), np.asarray(view, np.uint8)


def noisy_sensors(camera: Camera, rgb: Pixels, pitch_deg: float) -> None:
    """Whether the radius adds its parts up properly, if each stated error is a 95% bound. Not a field test."""
    assert camera.height_m and camera.focal and camera.yaw_deg is not None
    random, true = np.random.default_rng(0), replace(camera, pitch_deg=pitch_deg)
    gaps, radii = [], []
    for _ in range(400):
        east, north = random.normal(0, camera.gps_error_m / 2.45, 2)
        latitude, longitude, _ = pymap3d.enu2geodetic(east, north, 0, camera.latitude, camera.longitude, 0)
        yaw, tilt, height, focal = random.normal(0, 1 / 1.96, 4)
        logged = replace(
            true,
            latitude=latitude,
            longitude=longitude,
            yaw_deg=camera.yaw_deg + yaw * projection.YAW_ERROR_DEG,
            pitch_deg=pitch_deg + tilt * projection.TILT_ERROR_DEG,
            height_m=camera.height_m * (1 + height * projection.BAROMETER_ERROR) + height * projection.HEIGHT_ERROR_M,
            focal=camera.focal * (1 + focal * camera.focal_error),
        )
        points = random.uniform(0, (rgb.shape[1], rgb.shape[0]), (5, 2))
        (a, known), (b, radius) = on_ground(true, rgb, points, true), on_ground(logged, rgb, points, true)
        gaps.append(np.linalg.norm(a - b, axis=1))
        radii.append(np.where(np.isfinite(known), radius, np.nan))
    report(f"Simulated sensor errors, pitch {pitch_deg}", np.concatenate(gaps), np.concatenate(radii))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs=2)
    paths = parser.parse_args().photos
    cameras = [camera for path in paths if (camera := read_camera(path)) and not projection.why_not_projected(camera)]
    if len(cameras) < 2:
        parser.error("both photos need a position, height, gimbal angles and focal length")
    pictures, names = [read_photo(path).rgb for path in paths], [path.name for path in paths]
    separation(cameras, pictures)
    compare("Matched features", cameras, pictures)
    if set(names) == set(ROAD_EDGE_PX):
        road_edge(cameras, pictures, names)
    raised, view = turned_view(cameras[0], pictures[0], -60)
    compare("The first, and a rendering of it at pitch -60", [cameras[0], raised], [pictures[0], view])
    for pitch_deg in (-90, -45, -25):
        noisy_sensors(cameras[0], pictures[0], pitch_deg)


if __name__ == "__main__":
    main()
