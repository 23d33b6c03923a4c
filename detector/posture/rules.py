"""Who is worth a look, and what a skeleton says about posture and facing. Plain geometry, with no network.

A skeleton is (17, 3): x, y and confidence of COCO's keypoints, in the upright picture, y downwards.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Skeleton = NDArray[np.float32]
Vector = NDArray[np.float32]

MIN_SIZE_PX = 48  # The longer side of a box.
MIN_DIAGONAL_PX = 54  # Someone who lies askew is longer than either side.
LIKELY = 0.2
# Detectors give low scores to people who are lying, and large boxes are few, so those are read from a lower score.
CLOSE_SIZE_PX = 96
LIKELY_WHEN_CLOSE = 0.03
SEEN = 0.4  # The confidence from which a keypoint counts.
KNEE_SEEN = 0.6  # The network invents knees, with middling confidence, where a picture ends at the hips.

# The spine's angle from the picture's vertical, in degrees.
UPRIGHT_TILT = 35
LYING_TILT = 55
BENT_TILT = 100
# How far someone is turned: about -0.4 square on and 1 side-on. Between these two, the view is oblique.
SQUARE_TURN, SIDE_TURN = 0.4, 0.55
FACE_SEEN, FACE_WEIGHT = 0.6, 0.4
LEAST_FRONTAL = 0.15

NOSE = 0
# Each pair is the person's left, then their right.
EYES, EARS, SHOULDERS, HIPS, KNEES, ANKLES = [1, 2], [3, 4], [5, 6], [11, 12], [13, 14], [15, 16]


def is_large_enough(xyxy: NDArray[np.floating]) -> NDArray[np.bool_]:
    size_wh = xyxy[:, 2:] - xyxy[:, :2]
    is_long = (size_wh.max(axis=1) >= MIN_SIZE_PX) | (np.hypot(*size_wh.T) >= MIN_DIAGONAL_PX)
    return is_long & (size_wh.min(axis=1) >= 1)


def is_likely(xyxy: NDArray[np.floating], score: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Which of a picture's proposals to read without waiting for a verdict."""
    is_close = (xyxy[:, 2:] - xyxy[:, :2]).max(axis=1) >= CLOSE_SIZE_PX
    return is_large_enough(xyxy) & (score >= np.where(is_close, LIKELY_WHEN_CLOSE, LIKELY))


class _Leg(NamedTuple):
    """Hip to knee, and knee to ankle where the ankle is seen. In torso lengths, y downwards."""

    thigh: Vector
    shin: Vector | None

    @property
    def thigh_hangs(self) -> bool:
        """Near vertical and at full length. The thigh of someone who sits facing the camera is vertical, but short."""
        if self.shin is not None and self.thigh[1] < 0.7 * self.shin[1]:
            return False
        return self.thigh[1] > 0.45 and _from_vertical(self.thigh) < 40

    @property
    def can_carry(self) -> bool:
        if self.shin is None:
            return self.thigh_hangs
        return self.thigh_hangs and _from_vertical(self.shin) < 55 and _from_vertical(self.thigh + self.shin) < 30

    @property
    def is_planted(self) -> bool:
        return self.shin is not None and _from_vertical(self.shin) < 25

    @property
    def is_folded(self) -> bool:
        """The knee is shut, with the heel close below the hip: there is no room for a seat."""
        if self.shin is None:
            return False
        foot = self.thigh + self.shin
        knee = _angle_between(-self.thigh, self.shin)
        return bool(knee < 60 and 0.2 < foot[1] < 0.75 and abs(foot[0]) < min(0.55, 0.7 * abs(self.thigh[0])))

    def is_in_line_with(self, spine: Vector) -> bool:
        return self.shin is not None and max(_angle_between(spine, part) for part in (self.thigh, self.shin)) < 35


def posture_of(skeleton: Skeleton) -> str:
    spine = _spine(skeleton)
    if spine is None:
        return "unknown"
    tilt = _from_vertical(spine)
    legs = _legs(skeleton, math.hypot(*spine))

    if tilt < UPRIGHT_TILT and any(leg.can_carry for leg in legs):
        return "standing"
    if tilt < BENT_TILT and sum(leg.can_carry and leg.is_planted for leg in legs) == 2:
        return "standing"  # Bent over, on both feet.
    if tilt >= LYING_TILT:
        return "lying"
    if not legs:
        return "unknown"
    if all(leg.is_folded for leg in legs):
        return "squatting"
    if any(leg.can_carry for leg in legs) or all(leg.thigh_hangs for leg in legs):
        return "unknown"  # Kneeling, lunging or falling.
    if all(leg.is_in_line_with(spine) and _from_vertical(leg.thigh) > UPRIGHT_TILT for leg in legs):
        return "lying" if tilt >= UPRIGHT_TILT else "unknown"
    if any(math.hypot(*leg.thigh) > 1.15 for leg in legs):
        return "unknown"  # No thigh is that long: the torso points away from the camera, and its tilt says nothing.
    # Someone who leans further sits only if the hips are bent: knees drawn up, or elbows on knees.
    if tilt < UPRIGHT_TILT or all(_angle_between(spine, leg.thigh) > 60 for leg in legs):
        return "sitting"
    return "unknown"


def facing_of(skeleton: Skeleton) -> str:
    """Which side of the person the camera sees.

    The shoulders' order and the face tell front from back. Narrow shoulders alone do not make a side view, since the
    network draws them together whenever it doubts which is which: one ear must be hidden, or the nose stand out.
    """
    spine = _spine(skeleton)
    if spine is None or skeleton[SHOULDERS, 2].min() < SEEN:
        return "unknown"
    left, right = skeleton[SHOULDERS, :2]
    # In torso lengths, square to the spine so that it holds for someone lying. Positive from the front.
    across = np.array([spine[1], -spine[0]]) / (spine @ spine)
    spread, nose_out = (left - right) @ across, abs((skeleton[NOSE, :2] - (left + right) / 2) @ across)
    frontal = spread + FACE_WEIGHT * (skeleton[[NOSE, *EYES], 2].mean() - FACE_SEEN)
    turn = np.ptp(skeleton[EARS, 2]) + nose_out - abs(frontal)
    if turn > SIDE_TURN:
        return "side"
    if turn > SQUARE_TURN or abs(frontal) < LEAST_FRONTAL:
        return "unknown"
    return "front" if frontal > 0 else "back"


def _spine(skeleton: Skeleton) -> Vector | None:
    """From the middle of the shoulders to that of the hips."""
    shoulders, hips = (skeleton[pair][skeleton[pair, 2] >= SEEN, :2] for pair in (SHOULDERS, HIPS))
    if not len(shoulders) or not len(hips):
        return None
    spine = hips.mean(axis=0) - shoulders.mean(axis=0)
    return spine if spine.any() else None


def _legs(skeleton: Skeleton, torso_px: float) -> list[_Leg]:
    xy, seen = skeleton[:, :2] / torso_px, skeleton[:, 2] >= SEEN
    return [
        _Leg(xy[knee] - xy[hip], xy[ankle] - xy[knee] if seen[ankle] else None)
        for hip, knee, ankle in zip(HIPS, KNEES, ANKLES, strict=True)
        if seen[hip] and skeleton[knee, 2] >= KNEE_SEEN
    ]


def _from_vertical(vector: Vector) -> float:
    """Degrees, from 0 for straight down to 180 for straight up."""
    return math.degrees(math.atan2(abs(vector[0]), vector[1]))


def _angle_between(one: Vector, other: Vector) -> float:
    return math.degrees(math.atan2(abs(one[0] * other[1] - one[1] * other[0]), one @ other))
