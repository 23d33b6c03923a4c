"""Box arithmetic. Boxes are (N, 4) arrays of xyxy."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


def intersection(these: Floats, those: Floats) -> Floats:
    """The area that every pair shares, as (N, M)."""
    a, b = these.reshape(-1, 1, 4), those.reshape(1, -1, 4)
    return (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)


def area(xyxy: Floats) -> Floats:
    return (xyxy[..., 2:] - xyxy[..., :2]).prod(-1)


def iou(these: Floats, those: Floats) -> Floats:
    """Intersection over union of every pair, as (N, M)."""
    shared = intersection(these, those)
    return shared / np.maximum(area(these).reshape(-1, 1) + area(those).reshape(1, -1) - shared, 1e-9)
