"""Sightings of one spot from overlapping pictures."""

import math
from collections.abc import Collection, Hashable, Sequence

import numpy as np
import pymap3d
import scipy

from detector.ground.projection import Position

# However vague two positions are, further apart than this they are not one place to walk to.
WIDEST_SPOT_M = 10.0
_NEIGHBOURS = 32


def group(positions: Sequence[Position | None], pictures: Sequence[Collection[Hashable]]) -> list[int | None]:
    """Each sighting's spot, numbered from 1 in order of first sighting; None where it is not on the ground.

    Nearest first, spots join if they share no picture and every two of their sightings are within
    their errors of each other. So a spot cannot creep along a crowded beach.
    """
    rows = [(row, one) for row, one in enumerate(positions) if one and one.radius_m is not None]
    result: list[int | None] = [None] * len(positions)
    if not rows:
        return result
    latitudes, longitudes, radii = np.array([(one.latitude, one.longitude, one.radius_m) for _, one in rows]).T
    points = np.column_stack(pymap3d.geodetic2ecef(latitudes, longitudes, 0)).tolist()
    seen_in = [set(pictures[row]) for row, _ in rows]

    def may_join(a: int, b: int) -> bool:
        limit_m = min(math.hypot(radii[a], radii[b]), WIDEST_SPOT_M)
        return seen_in[a].isdisjoint(seen_in[b]) and math.dist(points[a], points[b]) <= limit_m

    members = [[index] for index in range(len(rows))]
    for a, b in _near_pairs(points):
        these, those = members[a], members[b]
        if these is not those and all(may_join(one, other) for one in these for other in those):
            these += those
            for index in those:
                members[index] = these
    numbers: dict[int, int] = {}
    for (row, _), spot in zip(rows, members, strict=True):
        result[row] = numbers.setdefault(spot[0], len(numbers) + 1)
    return result


def _near_pairs(points: list[list[float]]) -> list[list[int]]:
    distances, others = scipy.spatial.KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=WIDEST_SPOT_M)
    near = np.isfinite(distances) & (others != np.arange(len(points))[:, None])
    return np.column_stack([near.nonzero()[0], others[near]])[distances[near].argsort(kind="stable")].tolist()
