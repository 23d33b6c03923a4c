"""Turn the boxes of many tiles and passes into one box a person.

1. A box that touches a seam is dropped, since another tile or pass has that person whole.
2. Boxes that overlap by more than half (IoU) are one person, whose box is their mean, weighted by score.
3. The score is the best box's, averaged with the mean over the passes that show the person at a useful size.
4. A box inside a large person, seen only by passes too fine for that person, keeps a tenth of its score.
"""

import numpy as np
from numpy.typing import NDArray

from detector.boxes import area, intersection
from detector.detail import FLOOR
from detector.people import People
from detector.search.tiling import Tile
from models.engines.engine import TileBoxes, gpu_share

SAME_PERSON_IOU = 0.5
PIECE_DISCOUNT = 0.1  # Not 0: a clear, distant person can stand within a near one's box.
HELD = 0.99  # Of a box's area.
# In the network's pixels.
SEAM_MARGIN = 3
SMALLEST_TRUSTED = 48
LARGEST_TRUSTED = 192


def in_picture(
    xyxy: NDArray[np.float32], shown: NDArray[np.integer], picture_wh: tuple[int, int]
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Boxes moved from their tiles into the picture, and which of them touch no seam.

    `shown` has a tile's `xyxy` and `size_wh` in a row: one for each box, or one for all.
    """
    part, size_wh = shown[:, :4], shown[:, [4, 5, 4, 5]]
    corner = part[:, [0, 1, 0, 1]]
    placed = xyxy * ((part[:, [2, 3, 2, 3]] - corner) / size_wh) + corner
    placed = np.minimum(np.maximum(placed, 0), picture_wh * 2).astype(np.float32)
    is_cut = (np.hstack([xyxy[:, :2], size_wh[:, :2] - xyxy[:, 2:]]) < SEAM_MARGIN) & (part != (0, 0, *picture_wh))
    return placed, ~is_cut.any(axis=1) & (placed[:, 2:] - placed[:, :2] >= 1).all(axis=1)


def place(boxes: TileBoxes, tile: Tile, picture_wh: tuple[int, int]) -> People:
    """Move a tile's boxes into the picture, less those that touch a seam: another tile or pass sees them whole."""
    placed, keep = in_picture(boxes.xyxy, np.array([tile.xyxy + tile.size_wh]), picture_wh)
    return People(placed[keep], boxes.score[keep], boxes.features[keep].astype(np.float16))


def group(xyxy: NDArray[np.float32], score: NDArray[np.float32]) -> NDArray[np.intp]:
    """Greedy non-maximum suppression. For each box, the row of the box that stands for it."""
    by_x = np.argsort(xyxy[:, 0] + xyxy[:, 2], kind="stable")
    xyxy, score, on_card = xyxy[by_x], score[by_x], gpu_share().suppress
    leader = on_card(xyxy, score, SAME_PERSON_IOU) if on_card else None
    rows = np.empty_like(by_x)
    rows[by_x] = by_x[_leaders(xyxy, score) if leader is None else leader]
    return rows


def _leaders(xyxy: NDArray[np.float32], score: NDArray[np.float32]) -> NDArray[np.intp]:
    """Boxes that overlap by half hold each other's centres. These come by their centres, so a narrow band will do."""
    left, top, right, bottom = np.ascontiguousarray(xyxy.T)
    centre, area = (left + right) / 2, (right - left) * (bottom - top)
    starts, stops = centre.searchsorted(left).tolist(), centre.searchsorted(right, side="right").tolist()
    leader = np.full(len(score), -1, np.intp)
    for row in np.argsort(-score, kind="stable").tolist():
        if leader[row] >= 0:
            continue
        band = slice(starts[row], stops[row])
        across = np.minimum(right[band], right[row]) - np.maximum(left[band], left[row])
        down = np.minimum(bottom[band], bottom[row]) - np.maximum(top[band], top[row])
        common = across * down.clip(0)
        same = common > SAME_PERSON_IOU * (area[band] + area[row] - common)
        leader[band][same & (leader[band] < 0)] = row
    return leader


def merge(
    passes: dict[float, People],
    sought_px: dict[float, float] | None = None,
    shown: dict[float, NDArray[np.float32]] | None = None,
) -> People:
    """One box a person, best first, from each pass's boxes by the pass's scale.

    A pass in `sought_px` looked only for people up to that size, so its silence on a larger one does not count.
    After the pyramid, which is there to give hints, that pass's score for a smaller one stands.
    A pass in `shown` saw only those rectangles, so its silence on anyone whom none of them holds does not count.
    To the leading box's features are added: log2 of its pass's scale, the log of the number of boxes
    merged, their mean distance from the result as a share of its size, and the mean score over passes.
    """
    scales = np.array(sorted(passes))
    found = People.join([passes[scale] for scale in scales])
    pass_of = np.repeat(np.arange(len(scales)), [len(passes[scale]) for scale in scales])
    # An enlarged pass takes limbs, shadows and cars for large people, whom a coarser pass sees better.
    trust = np.where(pass_of > 0, np.minimum(1, LARGEST_TRUSTED / (found.size * scales[pass_of])) ** 2, 1)
    score = (found.score * trust).astype(np.float32)
    leaders, person_of = np.unique(group(found.xyxy, score), return_inverse=True)

    def average(values: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.bincount(person_of, values * score) / np.bincount(person_of, score)

    xyxy = np.stack([average(edge) for edge in found.xyxy.T], axis=1).astype(np.float32)
    people = People(xyxy, score[leaders], found.features[leaders])
    by_pass = np.zeros((len(people), len(scales)), np.float32)
    np.maximum.at(by_pass, (person_of, pass_of), score)
    limits = np.array([(sought_px or {}).get(scale, np.inf) for scale in scales])
    is_sought = people.size[:, None] <= limits
    counts = is_sought.copy()
    for scale, rectangles in (shown or {}).items():
        is_held = intersection(xyxy, rectangles) > HELD * area(xyxy)[:, None]
        counts[:, scales == scale] &= is_held.any(axis=1, keepdims=True)
    agreed = _mean_over_passes(by_pass, people.size[:, None] * scales, counts | (by_pass > 0))
    if len(scales) > 2:
        agreed = np.maximum(agreed, (by_pass * (is_sought & np.isfinite(limits))).max(axis=1))
    discount = np.where(_are_pieces(people, by_pass, scales), PIECE_DISCOUNT, 1)
    extras = (
        np.log2(scales[pass_of[leaders]]),
        np.log(np.bincount(person_of)),
        average(np.abs(found.xyxy - xyxy[person_of]).mean(axis=1)) / people.size,
        agreed,
    )
    # Disagreement between passes lowers a person's rank, but never loses them.
    final = np.maximum((people.score + agreed) / 2 * discount, FLOOR).astype(np.float32)
    merged = People(xyxy, final, np.column_stack([people.features, *extras]).astype(np.float16))
    merged = merged[people.score * discount >= FLOOR]
    # Averaging can move two boxes onto each other.
    merged = merged[np.unique(group(merged.xyxy, merged.score))]
    return merged[np.argsort(-merged.score, kind="stable")]


def _mean_over_passes(
    by_pass: NDArray[np.float32], shown_size: NDArray[np.floating], counts: NDArray[np.bool_]
) -> NDArray[np.floating]:
    """Each person's mean score, a pass counting less where it shows them too small or too large."""
    weight = (np.minimum(1, shown_size / SMALLEST_TRUSTED) * np.minimum(1, LARGEST_TRUSTED / shown_size)) ** 2 * counts
    return (by_pass * weight).sum(axis=1) / weight.sum(axis=1)


def _are_pieces(people: People, by_pass: NDArray[np.float32], scales: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Boxes inside a clearly seen person that come only from passes in which that person is too large."""
    pieces = np.zeros(len(people), np.bool_)
    left, top, right, bottom = np.ascontiguousarray(people.xyxy.T)
    area, size = (right - left) * (bottom - top), people.size
    for row in np.flatnonzero((people.score > 0.3) & (size * scales[-1] > LARGEST_TRUSTED)):
        across = np.minimum(right, right[row]) - np.maximum(left, left[row])
        down = np.minimum(bottom, bottom[row]) - np.maximum(top, top[row])
        inside = np.flatnonzero((across * down.clip(0) > 0.8 * area) & (1.5 * area < area[row]))
        fitting = max(1, np.count_nonzero(size[row] * scales <= LARGEST_TRUSTED))
        pieces[inside] |= by_pass[inside, :fitting].max(axis=1) < people.score[inside] / 4
    return pieces
