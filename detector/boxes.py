"""Box arithmetic. Boxes are (N, 4) arrays of xyxy."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


def iou(these: Floats, those: Floats) -> Floats:
    """Intersection over union of every pair, as (N, M)."""
    a, b = these.reshape(-1, 1, 4), those.reshape(1, -1, 4)
    shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    return shared / np.maximum(areas - shared, 1e-9)
