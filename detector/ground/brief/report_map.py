"""The report's map: shapes for an SVG, over a mosaic of the photos. North is up."""

import base64
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from detector import crops
from detector.boxes import Floats
from detector.crops import Pixels
from detector.ground.brief.sighting import Sighting
from detector.ground.camera import Camera
from detector.ground.coverage import Coverage, Outline
from models.opencv import cv2

WIDTH, TALLEST = 1000, 820
_MARGIN_M = 12
_PAPER = 245
_MOST_LABELS = 200
_TOUCHING = 22


@dataclass(frozen=True, eq=False)
class Marker:
    person: Sighting
    x: float
    y: float
    radius: float


@dataclass
class ReportMap:
    """Lengths are in units of the picture, which is `WIDTH` across. `layers` are path data, by name."""

    height: int
    markers: list[Marker]
    scale_m: float
    scale_length: float
    labels: list[tuple[Marker, str]]
    layers: dict[str, str] = field(default_factory=dict)
    mosaic_base64: str | None = None


def draw(
    people: Sequence[Sighting], covered: Coverage | None, photos: Iterable[tuple[Outline, Pixels]]
) -> ReportMap | None:
    """None if there is nothing to show. Each of the `photos` has its corners' places, clockwise from the top left."""
    placed = [(one, one.position) for one in people if one.position]
    if not placed and not covered:
        return None
    origin = covered.origin if covered else Camera(placed[0][1].latitude, placed[0][1].longitude)
    points_m = origin.offsets_of(np.reshape([(at.latitude, at.longitude) for _, at in placed], (-1, 2)))
    radii_m = np.array([at.radius_m or 0 for _, at in placed])
    rings = [points_m - radii_m[:, None], points_m + radii_m[:, None]]
    around = np.vstack([*rings, np.reshape(covered.photographed.bounds if covered else (), (-1, 2))])
    middle, span_m = (around.min(0) + around.max(0)) / 2, np.ptp(around, axis=0) * 1.06 + 2 * _MARGIN_M
    scale = float(min(TALLEST / span_m[0], WIDTH / span_m[1]))
    height = max(round(span_m[0] * scale), TALLEST // 3)

    def on_page(north_east: Floats) -> Floats:
        return (north_east - middle)[:, ::-1] * (scale, -scale) + (WIDTH / 2, height / 2)

    def path(shape: BaseGeometry) -> str:
        rings = shapely.get_rings(shapely.get_parts(shapely.transform(shape, on_page).simplify(0.3)))
        return "".join("M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in ring.coords) + "Z" for ring in rings)

    power = 10.0 ** np.floor(np.log10(WIDTH / 4 / scale))
    scale_m = next(step * power for step in (5, 2, 1) if step * power * scale <= WIDTH / 4)
    spots = zip(placed, on_page(points_m).round(1).tolist(), (radii_m * scale).round(1).tolist(), strict=True)
    markers = [Marker(one, x, y, radius) for (one, _), (x, y), radius in spots]
    markers.sort(key=lambda marker: marker.person.priority == "high")
    drawn = ReportMap(height, markers, scale_m, scale_m * scale, _labels(markers))
    if covered:
        drawn.layers = {
            "photographed": path(covered.photographed),
            "unreviewed": path(covered.searchable - covered.reviewed),
            "small": path(covered.photographed - covered.searchable),
            "gap": "".join(map(path, covered.gaps)),
        }
    drawn.mosaic_base64 = _mosaic(((on_page(origin.offsets_of(np.array(at))), rgb) for at, rgb in photos), height)
    return drawn


def _labels(markers: Sequence[Marker]) -> list[tuple[Marker, str]]:
    """Markers that touch share one. In a crowd, only people of high priority have any."""
    piles: dict[Marker, list[int]] = {}
    urgent = [marker for marker in markers if marker.person.priority == "high"]
    for marker in markers if len(markers) <= _MOST_LABELS else urgent[:_MOST_LABELS]:
        first = next(
            (other for other in piles if math.dist((other.x, other.y), (marker.x, marker.y)) < _TOUCHING), marker
        )
        piles.setdefault(first, []).append(marker.person.number)
    return [
        (first, ", ".join(map(str, sorted(numbers)[:4])) + (f" and {len(numbers) - 4} more" if numbers[4:] else ""))
        for first, numbers in piles.items()
    ]


def _mosaic(photos: Iterable[tuple[Floats, Pixels]], height: int) -> str | None:
    """Each pixel comes from the photo whose middle is nearest, where things lean least."""
    mosaic, nearest = np.full((height, WIDTH, 3), _PAPER, np.uint8), np.zeros((height, WIDTH), np.float32)
    for corners, rgb in photos:
        small = crops.shrunk(rgb, max(round(np.ptp(corners, axis=0).max() * 1.5), 8))
        rows, columns = small.shape[:2]
        centrality = (2 - np.hypot(*np.meshgrid(np.linspace(-1, 1, columns), np.linspace(-1, 1, rows)))).astype(
            np.float32
        )
        (left, top), (right, bottom) = corners.min(0).astype(int).clip(0), corners.max(0).astype(int) + 1
        part, best = mosaic[top:bottom, left:right], nearest[top:bottom, left:right]
        if best.size:
            own = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float32)
            warp = cv2.getPerspectiveTransform(own, (corners - (left, top)).astype(np.float32))
            weights = cv2.warpPerspective(centrality, warp, best.shape[::-1], flags=cv2.INTER_NEAREST)
            wins = weights > best
            part[wins] = cv2.warpPerspective(small, warp, best.shape[::-1], borderMode=cv2.BORDER_REPLICATE)[wins]
            best[wins] = weights[wins]
    return base64.b64encode(crops.jpeg(mosaic, 80)).decode() if nearest.any() else None
