"""Posture and facing of boxed people, from a pose network run on a crop around each.

1. A square around each box that is large enough is scaled to the network's size.
2. A skeleton counts only if the network's own box overlaps the person's, which keeps a neighbour's out.
3. The network learned on upright people, so where it is unsure, the crop is also tried turned.
4. `rules` names the posture and facing of the best skeleton.
"""

from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from detector.boxes import iou
from detector.ground.camera import number
from detector.ground.photo_tags import read_tags
from detector.posture.rules import CLOSE_SIZE_PX, Skeleton, facing_of, is_large_enough, posture_of
from models.opencv import cv2
from models.pose import CROP_PX, PoseNetwork, Poses
from models.weights import Weights

UNKNOWN = ("unknown", "unknown")
MARGIN = 1.4  # A crop's side, as a multiple of the box's longer side.
MIN_OVERLAP = 0.5  # IoU of the network's own box with the one asked about. Below it, the skeleton is someone else's.
FACING_OVERLAP = 0.7  # Below it, the skeleton is often that of someone who passes in front, going another way.
MIN_SCORE = 0.3
SURE_SCORE = 0.9  # From this score upright, no turned crop is tried.
WEAK_SCORE = 0.7
UPRIGHT_BONUS = 0.05  # Most people are upright, so a turned crop has to score clearly better.
STRAIGHT_DOWN_DEG = 15  # This near to it, people's spines point away from the picture's middle, not up.
_PADDING = (114, 114, 114)
_BOXES_AT_ONCE = 64

# Posture and facing, which are None for someone who was not read.
AnyReading = TypeVar("AnyReading", bound=tuple[str | None, str | None])


def allowing_for_pitch(readings: list[AnyReading], photo: Path) -> list[AnyReading]:
    """No posture where the photo says that it was taken straight down: its vertical is then not the real one."""
    if not any(posture for posture, _ in readings) or not (tags := read_tags(photo)):
        return readings
    pitch = number(tags.xmp.get("GimbalPitchDegree"), -180, 180)
    if pitch is None or abs(pitch + 90) > STRAIGHT_DOWN_DEG:
        return readings
    return [cast("AnyReading", (posture and "unknown", facing)) for posture, facing in readings]


class PostureReader:
    """The network loads on the first box that is large enough. Use from one thread at a time."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    @cached_property
    def _network(self) -> PoseNetwork:
        return PoseNetwork(self._weights)

    def read(self, rgb: NDArray[np.uint8], xyxy: NDArray[np.floating]) -> list[tuple[str, str]]:
        """(posture, facing) for each box. Raises ModelError if the weights are not those of a pose model."""
        return [
            UNKNOWN
            if skeleton is None
            else (posture_of(skeleton), facing_of(skeleton) if overlap >= FACING_OVERLAP else "unknown")
            for skeleton, overlap in self._fitted(rgb, xyxy)
        ]

    def skeletons(self, rgb: NDArray[np.uint8], xyxy: NDArray[np.floating]) -> list[Skeleton | None]:
        """Each box's own skeleton in the picture's pixels, or None where there is none to trust."""
        return [skeleton for skeleton, _ in self._fitted(rgb, xyxy)]

    def _fitted(self, rgb: NDArray[np.uint8], xyxy: NDArray[np.floating]) -> list[tuple[Skeleton | None, float]]:
        """With the overlap of the network's own box."""
        height, width = rgb.shape[:2]
        xyxy = np.reshape(xyxy, (-1, 4)).clip(0, [width, height] * 2)
        skeletons: list[tuple[Skeleton | None, float]] = [(None, 0)] * len(xyxy)
        rows = np.flatnonzero(is_large_enough(xyxy))
        for start in range(0, len(rows), _BOXES_AT_ONCE):
            crops = {row: _Crop(rgb, xyxy[row]) for row in rows[start : start + _BOXES_AT_ONCE]}
            self._run([(crop, 0) for crop in crops.values()])
            self._run([(crop, turns) for crop in crops.values() for turns in crop.turns_worth_trying()])
            for row, crop in crops.items():
                skeletons[row] = crop.skeleton, crop.overlap
        return skeletons

    def _run(self, views: list[tuple["_Crop", int]]) -> None:
        if views:
            found = self._network.run((np.rot90(crop.rgb, turns) for crop, turns in views), MIN_SCORE)
            for (crop, turns), poses in zip(views, found, strict=True):
                crop.consider(poses, turns)


class _Crop:
    """The square around one box, and the best skeleton found in it so far."""

    def __init__(self, rgb: NDArray[np.uint8], xyxy: NDArray[np.floating]) -> None:
        width, height = xyxy[2:] - xyxy[:2]
        side = round(float(MARGIN * max(width, height)))
        self._score = self.overlap = 0.0
        self.skeleton: Skeleton | None = None
        self._xyxy = xyxy
        self._scale = CROP_PX / side
        self._origin = np.rint((xyxy[:2] + xyxy[2:] - side) / 2).astype(int)

        # Only the part inside the picture is resized: a padded copy of a close-up could be larger than the photo.
        start, stop = np.maximum(self._origin, 0), np.minimum(self._origin + side, rgb.shape[1::-1])
        left, top = np.floor((start - self._origin) * self._scale).astype(int)
        right, bottom = np.ceil((stop - self._origin) * self._scale).astype(int).clip(max=CROP_PX)
        self.rgb = np.full((CROP_PX, CROP_PX, 3), _PADDING, np.uint8)
        self.rgb[top:bottom, left:right] = cv2.resize(
            rgb[start[1] : stop[1], start[0] : stop[0]],
            (right - left, bottom - top),
            interpolation=cv2.INTER_CUBIC if self._scale > 1 else cv2.INTER_AREA,
        )

    def turns_worth_trying(self) -> tuple[int, ...]:
        """Quarter turns, after the upright look."""
        width, height = self._xyxy[2:] - self._xyxy[:2]
        is_close = height >= CLOSE_SIZE_PX
        if self._score >= SURE_SCORE:
            return ()
        # Small boxes are many, and from above a walker's is nearly square, so they have to be wider.
        if width >= (height / 2 if is_close else height):
            return (1, 2, 3)
        return (2,) if is_close and self._score < WEAK_SCORE else ()

    def consider(self, poses: Poses, turns: int) -> None:
        """Keep the pose that fills this box, if it beats the one held. `turns` is as for `np.rot90`."""
        corners = self._to_picture(poses.xyxy.reshape(-1, 2, 2), turns)
        overlap = iou(np.hstack([corners.min(axis=1), corners.max(axis=1)]), self._xyxy)[:, 0]
        # Overlap counts for more than score, or a clearer neighbour would win.
        fit = poses.score * overlap**3 * (overlap >= MIN_OVERLAP)
        if fit.any() and (score := poses.score[best := fit.argmax()] - UPRIGHT_BONUS * bool(turns)) > self._score:
            self._score, self.overlap = float(score), float(overlap[best])
            keypoints = poses.keypoints[best].copy()
            keypoints[:, :2] = self._to_picture(keypoints[:, :2], turns)
            self.skeleton = keypoints

    def _to_picture(self, xy: NDArray[np.float32], turns: int) -> NDArray[np.floating]:
        for _ in range(turns):
            xy = np.stack([CROP_PX - xy[..., 1], xy[..., 0]], axis=-1)
        return xy / self._scale + self._origin
