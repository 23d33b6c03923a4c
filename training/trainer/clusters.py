"""K-means on box sizes, with 1 - IoU as the distance.

YOLO11 has no anchor boxes. The clusters choose the enlargement, and give each level of the head its box prior.
In RetinaNet and Faster R-CNN they become anchors.
"""

import numpy as np
from numpy.typing import NDArray

from training.trainer.outcome import Cluster

COUNT = 9
MOST_BOXES = 20_000
# From this longer side of the typical person, in pixels, this enlargement. Cost grows with its square.
ENLARGEMENTS = ((48, 1.0), (24, 1.5), (7, 2.0), (4.5, 3.0), (0, 4.0))
CELLS_A_PERSON = 4

Sizes = NDArray[np.floating]


def size_iou(these_wh: Sizes, those_wh: Sizes) -> Sizes:
    """The IoU of every pair of boxes with one centre, as (N, M)."""
    common = np.minimum(these_wh[:, None], those_wh[None]).prod(axis=2)
    return common / (these_wh.prod(axis=1)[:, None] + those_wh.prod(axis=1) - common)


def cluster_sizes(sizes_wh: Sizes, count: int = COUNT) -> tuple[list[Cluster], float]:
    """The clusters, smallest first, and the mean IoU of a box with its own. It starts from quantiles, not by chance."""
    by_area = sizes_wh[np.argsort(sizes_wh.prod(axis=1), kind="stable")][:: len(sizes_wh) // MOST_BOXES + 1]
    centres = by_area[((np.arange(count) + 0.5) / count * len(by_area)).astype(int)]
    for _ in range(100):
        nearest = size_iou(by_area, centres).argmax(axis=1)
        moved = np.array([np.median(by_area[nearest == index], axis=0) for index in np.unique(nearest)])
        if np.array_equal(moved, centres):
            break
        centres = moved
    overlap = size_iou(by_area, centres)
    shares = np.bincount(overlap.argmax(axis=1), minlength=len(centres)) / len(by_area)
    clusters = [Cluster(float(w), float(h), float(share)) for (w, h), share in zip(centres, shares, strict=True)]
    return sorted(clusters, key=lambda one: one.width * one.height), float(overlap.max(axis=1).mean())


def choose_enlargement(clusters: list[Cluster]) -> float:
    sides = [max(one.width, one.height) for one in clusters]
    typical = np.exp(np.average(np.log(sides), weights=[one.share for one in clusters]))
    return next(scale for least_px, scale in ENLARGEMENTS if typical >= least_px)


def with_clusters(anchors_wh: Sizes, clusters: list[Cluster], scale: float) -> Sizes:
    """Each cluster replaces the anchor that is most like it, on any level. The others stay, for other sizes."""
    from scipy.optimize import linear_sum_assignment  # Late: a YOLO trains without SciPy.

    sizes_wh = np.array([(one.width, one.height) for one in clusters]) * scale
    places = anchors_wh.reshape(-1, 2).copy()
    cluster, place = linear_sum_assignment(np.square(np.log(sizes_wh[:, None] / places)).sum(axis=2))
    places[place] = sizes_wh[cluster]
    return places.reshape(anchors_wh.shape)


def level_prior(clusters: list[Cluster], scale: float, stride: int) -> tuple[float, float]:
    """The width and height, in cells, that a level should expect: the clusters' mean, by how well each suits it."""
    in_cells = np.array([(one.width, one.height) for one in clusters]) * scale / stride
    suits = np.exp(-(np.log2(in_cells.max(axis=1) / CELLS_A_PERSON) ** 2)) * [one.share for one in clusters]
    width, height = np.average(in_cells, axis=0, weights=suits + 1e-12)
    return float(width), float(height)
