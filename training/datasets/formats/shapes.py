"""The labels that drawing tools' turned boxes and ellipses give. Angles are in degrees, clockwise on screen."""

import math
from dataclasses import replace

from training.datasets.model import Label, bounds
from training.datasets.text import Unreadable

TURNED_NOTE = "Rotated boxes became the upright boxes around them"


def turned(label: Label, degrees: float, pivot: tuple[float, float] | None = None) -> Label:
    """The upright box around a box that is turned about its centre, or `pivot`. Its corners are kept as a polygon."""
    x1, y1, x2, y2 = label.xyxy
    if not degrees % 360 or x2 <= x1 or y2 <= y1:
        return label
    x0, y0 = pivot or ((x1 + x2) / 2, (y1 + y2) / 2)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    corners = [
        round(value, 6)
        for x, y in ((x1 - x0, y1 - y0), (x2 - x0, y1 - y0), (x2 - x0, y2 - y0), (x1 - x0, y2 - y0))
        for value in (x0 + x * cos - y * sin, y0 + x * sin + y * cos)
    ]
    return replace(label, xyxy=bounds([corners]), polygons=[corners])


def ellipse(name: str, x: float, y: float, radius_x: float, radius_y: float, degrees: float = 0) -> Label:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    across, down = math.hypot(radius_x * cos, radius_y * sin), math.hypot(radius_x * sin, radius_y * cos)
    return Label((x - across, y - down, x + across, y + down), name)


def polygon(name: str, points: list[float]) -> Label:
    """`points` are x, y, x, y, ..."""
    if len(points) < 6 or len(points) % 2:
        raise Unreadable("a polygon needs three points or more, each with an x and a y")
    return Label(bounds([points]), name, polygons=[points])
