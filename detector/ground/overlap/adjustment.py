"""Check photos' tags against their overlap, and correct them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pymap3d
import scipy
from numpy.typing import NDArray

from detector.boxes import Floats
from detector.ground.camera import YAW_ERROR_DEG, Camera, Overlap, euler_angles
from detector.ground.overlap import consensus
from detector.ground.overlap.bundle import DOWN, GPS_NOISE_M, GROUND, LENS, PLACE, SLOPE, TURN, YAW, Bundle, wrapped
from detector.ground.overlap.consensus import Pair
from detector.ground.overlap.ties import MIN_TIES
from detector.ground.projection import MIN_DEPRESSION_DEG, TO_SENSOR
from models.opencv import cv2

Rotation = scipy.spatial.transform.Rotation
# A pair stands if this many of its ties end up within 3 standard deviations.
_MIN_FITTING = 8
_RELIEF_POINTS = 48
_CLIMB_M = 1.5
# Over this, the photos are too close together to check a heading.
_MAX_HEADING_ERROR = 0.35
_LENS_ERROR = 0.02
# From here a tag is called wrong, and not merely a little off.
_WRONG_HEADING_DEG, _WRONG_TILT_DEG, _WRONG_HEIGHT = 10.0, 5.0, 0.15


@dataclass(frozen=True)
class Adjusted:
    """A camera, and the photos, by their index, that it is tied to."""

    camera: Camera
    tied_to: list[int]


def can_adjust(camera: Camera) -> bool:
    """The overlap can stand in for a missing heading or height."""
    return not camera.reframed and None not in (camera.pitch_deg, camera.roll_deg, camera.focal)


def adjust(
    cameras: Sequence[Camera], ties: Mapping[Pair, Floats], ground_offset_m: float = 0, refits: int = 2
) -> dict[int, Adjusted]:
    """The photos that their overlap could check, by index. Every camera must pass `can_adjust`.

    1. `consensus` says which pairs to believe, and gives a first heading and height.
    2. `bundle` fits the cameras and the ground to those pairs' ties.
    3. A photo that was left out, as for its GPS or tilt, joins if two fitted photos agree on where it is (resection).
    4. Pairs that still do not fit are dropped. After either step, the fit is repeated.
    """
    block = _Block(cameras, ties, ground_offset_m)
    if not (gauges := consensus.believed(block.tagged(), ties, block.levelled())):
        return {}
    pairs = set(gauges)
    poses = _solved(block.bundle(pairs), block.first_poses(gauges))
    for _ in range(2):
        if not (joined := block.resect(poses, pairs)):
            break
        pairs |= joined
        poses = block.bundle(pairs).solved(poses)
    if (fitting := block.fitting(poses, pairs)) != pairs and refits:
        # From the start, since a false pair may have dragged its photos away.
        return adjust(cameras, {pair: ties[pair] for pair in fitting}, ground_offset_m, refits - 1)
    return block.results(poses, fitting) if fitting else {}


def _solved(bundle: Bundle, poses: Floats) -> Floats:
    """A tilt that is wrong throughout looks like a climb up a hill. If the tags know of none, try level ground."""

    def climbs(poses: Floats) -> bool:
        return bool(np.median(np.nan_to_num(abs(poses - bundle.priors)[np.unique(bundle.photos), DOWN])) > _CLIMB_M)

    if not climbs(poses := bundle.solved(poses)):
        return poses
    level, steepness = poses.copy(), np.hypot(*poses[:, SLOPE].T)
    axes = np.column_stack([poses[:, SLOPE][:, ::-1] * (1, -1), 0 * steepness]) / (steepness[:, None] + 1e-9)
    turns = Rotation.from_rotvec(axes * np.arctan(steepness)[:, None]) * Rotation.from_euler("ZYX", poses[:, TURN])
    level[:, TURN], level[:, SLOPE] = [euler_angles(turn) for turn in turns.as_matrix()], 0
    level[:, PLACE] = np.where(np.isnan(bundle.priors), poses, bundle.priors)[:, PLACE]
    level[:, GROUND] = level[:, DOWN] + (poses[:, GROUND] - poses[:, DOWN]) / np.hypot(1, steepness)
    level = bundle.solved(level)
    fits_worse = np.median(abs(bundle.errors(level))) > 1.5 * np.median(abs(bundle.errors(poses)))
    return poses if climbs(level) or fits_worse else level


class _Block:
    """Photos in metres north, east and down from the first one's take-off level."""

    def __init__(self, cameras: Sequence[Camera], ties: Mapping[Pair, Floats], ground_offset_m: float) -> None:
        self.cameras, self.origin = cameras, (cameras[0].latitude, cameras[0].longitude, 0)
        tags = np.array(
            [(c.latitude, c.longitude, c.height_m, c.yaw_deg, c.pitch_deg, c.roll_deg) for c in cameras], float
        )
        self.frames = Rotation.from_euler("YX", tags[:, 4:], degrees=True).as_matrix()
        self.priors = np.zeros((len(cameras), LENS + 1))
        self.priors[:, :2] = np.transpose(pymap3d.geodetic2ned(tags[:, 0], tags[:, 1], 0, *self.origin)[:2])
        self.priors[:, DOWN], self.priors[:, YAW] = -tags[:, 2], np.radians(tags[:, 3])
        self.priors[:, GROUND] = -ground_offset_m
        for prior, camera in zip(self.priors, cameras, strict=True):
            if camera.over_ground and camera.altitude_m is not None:
                prior[[DOWN, GROUND]] -= prior[DOWN] + camera.altitude_m
        self.lenses = np.unique(np.array([camera.focal for camera in cameras], float), return_inverse=True)[1]
        self.rays = {
            pair: np.stack([_rays(cameras[pair[end]], points[:, 2 * end : 2 * end + 2]) for end in (0, 1)], axis=1)
            for pair, points in ties.items()
        }

    def tagged(self) -> list[consensus.Tagged]:
        return [consensus.Tagged(complex(*row[:2]), row[YAW], row[GROUND] - row[DOWN]) for row in self.priors]

    def levelled(self) -> dict[Pair, Floats]:
        turned = {pair: np.einsum("eij,nej->nei", self.frames[list(pair)], rays) for pair, rays in self.rays.items()}
        steep = {pair: rays[_is_steep(rays).all(1)] for pair, rays in turned.items()}
        return {pair: rays[..., :2] / rays[..., 2:] for pair, rays in steep.items() if len(rays) >= MIN_TIES}

    def bundle(self, pairs: Collection[Pair]) -> Bundle:
        photos = np.repeat(sorted(pairs), [len(self.rays[pair]) for pair in sorted(pairs)], axis=0)
        return Bundle(self.frames, self.priors, self.lenses, photos, np.vstack([self.rays[p] for p in sorted(pairs)]))

    def first_poses(self, gauges: Mapping[Pair, tuple[complex, complex]]) -> Floats:
        said, poses = defaultdict(list), np.nan_to_num(self.priors)
        for pair, both in gauges.items():
            for photo, gauge in zip(pair, both, strict=True):
                said[photo].append(gauge)
        for photo, each in said.items():
            gauge = complex(np.median(np.real(each)), np.median(np.imag(each)))
            poses[photo, YAW] = np.angle(gauge)
            if np.isnan(self.priors[photo, DOWN]):
                poses[photo, DOWN] = poses[photo, GROUND] - abs(gauge)
            poses[photo, GROUND] = poses[photo, DOWN] + abs(gauge)
        return poses

    def _parts(self, pairs: Collection[Pair]) -> NDArray[np.intp]:
        """A number for each photo, shared by those that are tied together."""
        links = scipy.sparse.coo_array((np.ones(len(pairs)), np.transpose(list(pairs))), (len(self.cameras),) * 2)
        return np.asarray(scipy.sparse.csgraph.connected_components(links, directed=False)[1])

    def resect(self, poses: Floats, pairs: Collection[Pair]) -> set[Pair]:
        """Place photos from their ties with a larger part. Changes their `poses`, and returns the pairs that agree."""
        part = self._parts(pairs)
        sizes, sightings = np.bincount(part), defaultdict(list)
        for pair in self.rays.keys() - pairs:
            end = int((sizes[part[pair[1]]], part[pair[1]]) > (sizes[part[pair[0]]], part[pair[0]]))
            if part[pair[0]] != part[pair[1]] and sizes[part[pair[end]]] > 1:
                landed = self.bundle([pair]).sights(poses, end).sum(1)
                sightings[pair[1 - end], part[pair[end]]].append((pair, landed, self.rays[pair][:, 1 - end]))
        joined = set()
        for (photo, _), seen in sightings.items():
            if len(seen) < 2:
                continue
            landed, rays = (np.vstack([each[column] for each in seen]) for column in (1, 2))
            found, turn, shift, fitting = cv2.solvePnPRansac(
                landed, rays[:, 1:].copy(), np.eye(3), None, reprojectionError=0.025, flags=cv2.SOLVEPNP_SQPNP
            )
            of_pair = [pair for pair, points, _ in seen for _ in points]
            counts = Counter(of_pair[int(row)] for row in (fitting.ravel().tolist() if found else ()))
            if len(agreeing := {pair for pair, count in counts.items() if count >= MIN_TIES}) > 1:
                to_world = cv2.Rodrigues(turn)[0].T
                poses[photo, PLACE] = -to_world @ shift.ravel()
                # OpenCV's axes are right, down and ahead.
                poses[photo, TURN] = euler_angles(to_world[:, [2, 0, 1]] @ self.frames[photo].T)
                poses[photo, GROUND] = np.median(landed[:, 2])
                joined |= agreeing
        return joined

    def fitting(self, poses: Floats, pairs: Collection[Pair]) -> set[Pair]:
        bundle = self.bundle(pairs)
        counts = Counter(map(tuple, bundle.photos[np.abs(bundle.errors(poses)[:, :2]).max(1) < 3].tolist()))
        return {pair for pair in pairs if counts[pair] >= _MIN_FITTING}

    def results(self, poses: Floats, pairs: Collection[Pair]) -> dict[int, Adjusted]:
        bundle, part = self.bundle(pairs), self._parts(pairs)
        sights = np.stack([bundle.sights(poses, 0), bundle.sights(poses, 1)], axis=1)
        apart_m = np.linalg.norm((sights[:, 0] - sights[:, 1]).sum(1)[:, :2], axis=1)
        points, is_sound = _triangulated(sights)
        is_steep = _is_steep(sights[:, 0, 1]) & _is_steep(sights[:, 1, 1])
        moved_m = np.linalg.norm((poses - self.priors)[:, :2], axis=1)
        results, rotations = {}, bundle.rotations(poses)
        for photo in np.unique(bundle.photos).tolist():
            fellows, own = part == part[photo], (bundle.photos == photo).any(1)
            # The photos' GPS fixes give their common heading and scale, the better the further they are spread.
            noise_m = max(GPS_NOISE_M, float(np.median(moved_m[fellows])))
            spread_m = float(np.linalg.norm(poses[fellows, :2] - poses[fellows, :2].mean(0)))
            if (error := 2 * noise_m / max(spread_m, 1e-6)) > _MAX_HEADING_ERROR or not is_steep[own].any():
                continue
            pose = poses[photo]
            overlap = Overlap(
                height_m=float(pose[GROUND] - pose[DOWN]),
                slope=pose[SLOPE].tolist(),
                relief=_relief(pose, points[own & is_steep & is_sound]),
                misfit_m=float(np.quantile(apart_m[own & is_steep], 0.75)),
                scale_error=float(error),
                corrected=self._wrong_tags(photo, pose),
                turned_deg=float(np.nan_to_num(np.degrees(abs(wrapped(pose[YAW] - self.priors[photo, YAW]))))),
            )
            camera = self._camera(photo, pose, rotations[photo], overlap, 1.5 * np.quantile(moved_m[fellows], 0.6))
            results[photo] = Adjusted(camera, sorted(set(bundle.photos[own].ravel().tolist()) - {photo}))
        return results

    def _wrong_tags(self, photo: int, pose: Floats) -> list[str]:
        prior = self.priors[photo]
        turned_deg = np.degrees(np.abs(wrapped(pose[TURN] - prior[TURN])))
        height_m = (pose[GROUND] - pose[DOWN]) / np.exp(pose[LENS])
        right = {
            "heading": turned_deg[0] < _WRONG_HEADING_DEG,
            "tilt": np.hypot(*turned_deg[1:]) < _WRONG_TILT_DEG,
            "height": abs(prior[GROUND] - prior[DOWN] - height_m) < _WRONG_HEIGHT * height_m,
            "GPS": math.dist(pose[:2], prior[:2]) < self.cameras[photo].gps_error_m,
        }
        return [tag for tag, is_right in right.items() if not is_right]

    def _camera(self, photo: int, pose: Floats, rotation: Floats, overlap: Overlap, gps_error_m: float) -> Camera:
        recorded = self.cameras[photo]
        latitude, longitude, _ = pymap3d.ned2geodetic(pose[0], pose[1], 0, *self.origin)
        yaw, pitch, roll = np.degrees(euler_angles(rotation)).tolist()
        yaw_error_deg = max(math.degrees(overlap.scale_error), 1)
        return replace(
            recorded,
            latitude=float(latitude),
            longitude=float(longitude),
            yaw_deg=yaw,
            pitch_deg=pitch,
            roll_deg=roll,
            focal=(recorded.focal or 0) * math.exp(pose[LENS]),
            focal_error=_LENS_ERROR,
            gps_error_m=max(recorded.gps_error_m, float(gps_error_m)),
            yaw_error_deg=yaw_error_deg if "heading" in overlap.corrected else min(yaw_error_deg, YAW_ERROR_DEG),
            overlap=overlap,
        )


def _is_steep(rays: Floats) -> NDArray[np.bool_]:
    return np.asarray(rays[..., 2] > np.linalg.norm(rays, axis=-1) * math.sin(math.radians(MIN_DEPRESSION_DEG)))


def _rays(camera: Camera, points: Floats) -> Floats:
    """Ahead, right and down on the sensor."""
    return np.column_stack([np.ones(len(points)), points @ np.transpose(TO_SENSOR[camera.orientation]) / camera.focal])


def _triangulated(sights: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Where each tie's two rays come closest, and whether they meet there at a useful angle."""
    start, base, first, second = sights[:, 0, 0], sights[:, 1, 0] - sights[:, 0, 0], sights[:, 0, 1], sights[:, 1, 1]
    normal = np.cross(first, second)
    length = np.linalg.norm(normal, axis=1) + 1e-9
    along = np.einsum("ni,ni->n", np.cross(base, second), normal) / length**2
    reach_m = np.linalg.norm(first, axis=1)
    is_sound = (length > 0.05 * reach_m**2) & (np.abs(np.einsum("ni,ni->n", base, normal)) / length < 0.015 * reach_m)
    return start + first * along[:, None], is_sound & (along > 0)


def _relief(pose: Floats, points: Floats) -> list[list[float]]:
    """The lowest tie in each cell of a grid: what is higher may be a tree."""
    level = points[:, :2] - pose[:2]
    relief = np.column_stack([level, pose[GROUND] - level @ pose[SLOPE] - points[:, 2]])
    relief, cell_m = relief[relief[:, 2].argsort()], 2.0
    while len(kept := np.unique(relief[:, :2] // cell_m, axis=0, return_index=True)[1]) > _RELIEF_POINTS:
        cell_m *= 1.25
    return list(relief[kept].round(1).tolist())
