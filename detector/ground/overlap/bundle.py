"""A bundle adjustment: cameras and the ground under each are moved until their tie points land together.

Vectors are metres north, east and down. The tags are robust priors, so one that is wrong gives way to the pictures.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from detector.boxes import Floats

# Level vectors: north + i east.
Complexes = NDArray[np.complexfloating[Any, Any]]

# A photo's row of unknowns. Its turn is yaw, then pitch and roll away from the recorded ones, in radians. The ground
# is how far down it lies beneath the camera, and its rise north and east. The lens is the log of a factor.
PLACE, TURN, GROUND, SLOPE, LENS = slice(0, 3), slice(3, 6), 6, slice(7, 9), 9
YAW, DOWN = 3, 2
# Between the photos of one flight, as standard deviations. What they all share, no overlap can show.
GPS_NOISE_M = 1.0
_PRIOR_SIGMA = np.array([GPS_NOISE_M, GPS_NOISE_M, 0.7, 0.05, 0.02, 0.02, 4, 0.15, 0.15, 0.02])
# A tie's error as a share of its range: across the line between its cameras, along it, and in height.
_TIE_SIGMA = np.array([0.005, 0.008, 0.03])
# Trees and roofs stand on the ground, so a tie above the plane is let go sooner than one below it.
_ABOVE, _OTHERWISE = 1.0, 2.5
# Ties count loosely at first, so that those which start far apart still pull.
_LOOSENESS = (16, 16, 8, 8, 4, 4, 2, 2, 1, 1, 1, 1)
_LONGEST_STEP = np.array([30, 30, 15, 0.3, 0.2, 0.2, 15, 0.2, 0.2, 0.1])
_NUDGE = 1e-6


@dataclass(frozen=True)
class Bundle:
    """`frames` are the photos' recorded axes at yaw 0, as columns: ahead, right and down. `priors` are NaN if unknown.

    Photos with one of the `lenses` share a focal length. A tie has two `photos`, and in each a ray in those axes.
    """

    frames: Floats
    priors: Floats
    lenses: NDArray[np.intp]
    photos: NDArray[np.intp]
    rays: Floats

    def rotations(self, poses: Floats) -> Floats:
        return np.asarray(scipy.spatial.transform.Rotation.from_euler("ZYX", poses[:, TURN]).as_matrix() @ self.frames)

    def sights(self, poses: Floats, end: int) -> Floats:
        """(N, 2, 3): for one end of each tie, the camera, and the step from there to that photo's ground."""
        photo = self.photos[:, end]
        turns = self.rotations(poses)
        turns[:, :, 0] *= np.exp(poses[:, LENS, None])
        rays, own = np.einsum("nij,nj->ni", turns[photo], self.rays[:, end]), poses[photo]
        descent = rays[:, 2] + np.einsum("ni,ni->n", rays[:, :2], own[:, SLOPE])
        height_m = np.maximum(own[:, GROUND] - own[:, DOWN], 1)
        return np.stack([own[:, PLACE], rays * (height_m / np.maximum(descent, 0.05))[:, None]], axis=1)

    def errors(self, poses: Floats) -> Floats:
        first, second = self.sights(poses, 0), self.sights(poses, 1)
        return _tie_errors(first, second, (second - first)[:, 0, :2] @ (1, 1j))

    def solved(self, poses: Floats) -> Floats:
        """Gauss-Newton with Cauchy weights, from these poses. The work grows with the number of ties."""
        count, size = poses.shape
        columns = np.column_stack([np.arange(count * LENS).reshape(count, LENS), count * LENS + self.lenses])
        of_ties = np.repeat(columns[self.photos].reshape(-1, 1, 2 * size), 3, axis=1).ravel()
        shape = 3 * len(self.photos), columns.max() + 1
        for looseness in _LOOSENESS:
            errors, slopes = self._linearised(poses)
            errors, slopes = errors / looseness, slopes / looseness
            scale = np.where((errors > 0) & (False, True, False), _ABOVE, _OTHERWISE)
            root = 1 / np.sqrt(1 + (errors / scale) ** 2)
            rows = (slopes * root[..., None]).ravel(), of_ties, np.arange(shape[0] + 1) * 2 * size
            jacobian = scipy.sparse.csr_array(rows, shape)

            off = poses - self.priors
            off[:, TURN] = wrapped(off[:, TURN])
            belief = np.nan_to_num(1 / (1 + (off / _PRIOR_SIGMA / _OTHERWISE) ** 2))
            if looseness == 1:  # By now the wrong tags stand out, and lose what pull they had. GPS has to hold it all.
                belief[:, DOWN:] **= 2
            weights = belief / _PRIOR_SIGMA**2
            damping = 0.01 / _PRIOR_SIGMA**2
            diagonal = np.bincount(columns.ravel(), (weights + damping).ravel(), shape[1]) + _NUDGE
            pull = np.bincount(columns.ravel(), (weights * np.nan_to_num(off)).ravel(), shape[1])
            normal = (jacobian.T @ jacobian + scipy.sparse.diags_array(diagonal)).tocsc()
            # The matrix is symmetric and positive, so it needs no pivoting, which would fill it in.
            factors = scipy.sparse.linalg.splu(normal, "MMD_AT_PLUS_A", diag_pivot_thresh=0)
            step = factors.solve(jacobian.T @ (errors * root).ravel() + pull)[columns]
            poses = poses - np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
        return poses

    def _linearised(self, poses: Floats) -> tuple[Floats, Floats]:
        """The errors, and (N, 3, 20): how they change with the unknowns of the first photo and of the second."""
        first, second = self.sights(poses, 0), self.sights(poses, 1)
        base = (second - first)[:, 0, :2] @ (1, 1j)
        errors, size = _tie_errors(first, second, base), poses.shape[1]
        slopes = np.empty((len(errors), 3, 2 * size))
        for unknown, moved in enumerate(poses + np.eye(size)[:, None] * _NUDGE):
            slopes[..., unknown] = _tie_errors(self.sights(moved, 0), second, base)
            slopes[..., size + unknown] = _tie_errors(first, self.sights(moved, 1), base)
        return errors, (slopes - errors[..., None]) / _NUDGE


def _tie_errors(first: Floats, second: Floats, base: Complexes) -> Floats:
    """(N, 3) from two `sights`, in standard deviations: across the `base` between the cameras, along it, and down.

    The second is positive for a tie above the ground.
    """
    apart = first[:, 0] + first[:, 1] - second[:, 0] - second[:, 1]
    level = (apart[:, 0] + 1j * apart[:, 1]) * np.exp(-1j * np.angle(base))
    range_m = np.sqrt(
        (np.einsum("ni,ni->n", first[:, 1], first[:, 1]) + np.einsum("ni,ni->n", second[:, 1], second[:, 1])) / 2
    )
    return np.column_stack([level.imag, level.real, apart[:, 2]]) / np.outer(range_m, _TIE_SIGMA)


def wrapped(radians: Floats) -> Floats:
    return (radians + np.pi) % (2 * np.pi) - np.pi
