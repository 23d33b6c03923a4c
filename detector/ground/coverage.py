"""The ground that a flight's photos cover, and the gaps that they leave. Outlines are (latitude, longitude)."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from detector.boxes import Floats
from detector.ground.camera import Camera

Outline = Sequence[Sequence[float]]
# The outer ring, and then any holes.
Area = list[list[list[float]]]
# Anything narrower is within the error of the photos' own outlines.
NARROWEST_GAP_M = 2.0
# At the flight's edge, less than this share of a photo is only a notch, where one leg ended before the next.
_NOTCH = 0.05


class Coverage:
    """Shapes are in metres north and east of `origin`.

    Each photo has an outline, and a `sharp` one inside it, where a person is large enough to find.
    """

    def __init__(self, outlines: Sequence[Outline], sharp: Sequence[Outline], reviewed: Sequence[bool]) -> None:
        self.origin = Camera(outlines[0][0][0], outlines[0][0][1])
        self._outlines, self._sharp, self._reviewed = self._shapes(outlines), self._shapes(sharp), np.array(reviewed)
        self._all_sharp = sharp == outlines

    def _shapes(self, outlines: Sequence[Outline]) -> np.ndarray:
        shapes = [shapely.Polygon(outline if len(outline) > 2 else None) for outline in outlines]
        return np.asarray(shapely.make_valid(shapely.transform(shapes, self.origin.offsets_of)))

    @cached_property
    def photographed(self) -> BaseGeometry:
        return shapely.union_all(self._outlines)

    @cached_property
    def searchable(self) -> BaseGeometry:
        return self.photographed if self._all_sharp else shapely.union_all(self._sharp)

    @cached_property
    def reviewed(self) -> BaseGeometry:
        return self.searchable if self._reviewed.all() else shapely.union_all(self._sharp[self._reviewed])

    @cached_property
    def gaps(self) -> list[shapely.Polygon]:
        """What is not searchable, of the ground that was flown over. The largest come first.

        That ground is what the photos cover or enclose, and strips between them of up to two photos' widths.
        """
        reach_m = float(np.sqrt(np.median(shapely.area(self._outlines))))
        closed = _rounded_off(self.photographed.simplify(NARROWEST_GAP_M / 4), reach_m)
        flown = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(closed))))
        flown &= self.photographed.convex_hull
        missing = flown - self.searchable
        gaps = shapely.get_parts(_rounded_off(missing, -NARROWEST_GAP_M / 2) & missing)
        least_m2 = np.where(
            shapely.dwithin(gaps, flown.boundary, NARROWEST_GAP_M), _NOTCH * reach_m**2, NARROWEST_GAP_M**2
        )
        return sorted(shapely.simplify(gaps[shapely.area(gaps) > least_m2], 0.1), key=lambda gap: -gap.area)

    def in_degrees(self, polygon: shapely.Polygon) -> Area:
        # With north first, this is counter-clockwise on a map, as GeoJSON and KML want it.
        rings = shapely.get_rings(shapely.geometry.polygon.orient(polygon, -1))
        return [self._degrees(shapely.get_coordinates(ring)).round(7).tolist() for ring in rings]

    def _degrees(self, points_m: Floats) -> Floats:
        return np.column_stack(self.origin.degrees_at(points_m))


def _rounded_off(shape: BaseGeometry, by_m: float) -> BaseGeometry:
    """Grown and then shrunk, which closes narrow gaps; or the reverse, which removes narrow strips."""
    return shape.buffer(by_m, join_style="mitre").buffer(-by_m, join_style="mitre")
