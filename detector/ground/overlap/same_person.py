"""Which boxes in overlapping photos are one person. In doubt they stay two, since a merged person is a lost one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from detector.boxes import Floats
from detector.ground.camera import Camera
from detector.ground.projection import on_ground

# How far apart two boxes of someone who stood still may land, before the photos' own misfit; and at most.
_BOX_SLACK_M, _FURTHEST_M = 0.6, 2.0
# Someone standing is three times as long from the side as from above.
_SIZE_RATIO = 3.5
# Pairs like verdict with like where each photo has two boxes on one person. Too little to reach a neighbour.
_AGREEMENT = 0.2


@dataclass(frozen=True)
class PhotoBoxes:
    """A checked photo's boxes. A `verdict` is 1 for confirmed, -1 for rejected, and else 0."""

    camera: Camera
    ids: list[int]
    scores: Floats
    verdicts: NDArray[np.int_]
    # (N, 2, 2): the latitude and longitude of the feet, and of the middle, which suits someone lying better.
    places: Floats
    sizes_m: Floats

    @classmethod
    def of(
        cls, camera: Camera, size_wh: tuple[int, int], ids: list[int], xyxy: Floats, scores: Floats, verdicts: list[int]
    ) -> "PhotoBoxes":
        middles = np.tile((xyxy[:, :2] + xyxy[:, 2:]) / 2, 2)
        (feet, _), (middle, metres_a_px) = (on_ground(camera, size_wh, each) for each in (xyxy, middles))
        sizes_m = (xyxy[:, 2:] - xyxy[:, :2]).max(1) * metres_a_px
        return cls(camera, ids, scores, np.array(verdicts), np.stack([feet, middle], axis=1), sizes_m)


def links(first: PhotoBoxes, second: PhotoBoxes) -> list[tuple[float, int, int]]:
    """How good each link is, and its two boxes. They are one to one, so two people side by side stay two."""
    assert first.camera.overlap and second.camera.overlap
    here, there = (first.camera.offsets_of(photo.places) for photo in (first, second))
    limit_m = min(
        _BOX_SLACK_M + 2 * np.hypot(first.camera.overlap.misfit_m, second.camera.overlap.misfit_m), _FURTHEST_M
    )
    squares = np.minimum(*(scipy.spatial.distance.cdist(here[:, at], there[:, at], "sqeuclidean") for at in (0, 1)))
    if not (near := squares < limit_m**2).any():
        return []
    unlike = np.abs(np.log(np.divide.outer(first.sizes_m, second.sizes_m))) / np.log(_SIZE_RATIO)
    agreed = np.outer(first.verdicts, second.verdicts)
    # Of two boxes on one person, the one that was confirmed, or else the higher-scoring, is the view.
    worth = [np.where(photo.verdicts, photo.verdicts, photo.scores) for photo in (first, second)]
    gains = 4 - squares / limit_m**2 - unlike / 2 + np.add.outer(*worth) + _AGREEMENT * agreed
    gains = np.where(near & (unlike < 1) & (agreed >= 0), gains, 0)
    pairs = zip(*scipy.optimize.linear_sum_assignment(gains, maximize=True), strict=True)
    return [(float(gains[a, b]), first.ids[a], second.ids[b]) for a, b in pairs if gains[a, b]]


def joined(
    groups: Iterable[Sequence[int]], photo_of: Mapping[int, int], found: Iterable[tuple[float, int, int]]
) -> list[list[int]]:
    """Merge groups of boxes along the links, the best first, never putting two boxes of one photo together."""
    group_of = {box: group for group in map(list, groups) for box in group}
    for _, a, b in sorted(found, reverse=True):
        these, those = group_of[a], group_of[b]
        if these is not those and {photo_of[box] for box in these}.isdisjoint(photo_of[box] for box in those):
            these += those
            group_of.update(dict.fromkeys(those, these))
    return [group for box, group in group_of.items() if box == group[0]]
