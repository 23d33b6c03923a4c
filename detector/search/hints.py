"""Where a closer look may pay. A person who is too small for the network still raises its score a little."""

import numpy as np
from numpy.typing import NDArray

from detector.people import People
from models.opencv import cv2

# In the picture's pixels.
SMALL_PX = 56  # Larger people gain nothing from enlarging.
TINY_PX = 24
DOUBT_PX = 64
CELL_PX = 20  # Hints this near each other share a region.

LEAST_SCORE = 0.002
LEAST_SCORE_IN_VIDEO = 0.0005  # A hint that comes and goes would break a track.
# However empty a picture seems, this many of its best hints are followed, and this many of its plainest specks.
ALWAYS = 8
ALWAYS_A_MEGAPIXEL = 20
SPECKS_A_MEGAPIXEL = 4
SPECK_SCALE = 4
SPECK_CELLS = 8
LEAST_SPECK = 4  # Of 255.

TINY_A_MEGAPIXEL = 20
DOUBTS_A_MEGAPIXEL = 50


def small(faint: People, rgb: NDArray[np.uint8], least_score: float) -> NDArray[np.float32]:
    """The boxes to enlarge, given every box of the passes so far."""
    megapixels = rgb[..., 0].size / 10**6
    best = likely(faint, least_score, ALWAYS + round(ALWAYS_A_MEGAPIXEL * megapixels))
    return np.vstack([best, specks(rgb, ALWAYS + round(SPECKS_A_MEGAPIXEL * megapixels))])


def likely(faint: People, least_score: float, always: int) -> NDArray[np.float32]:
    """The small boxes from `least_score`, and no fewer than the best `always`."""
    best = _best_of_each_cell(faint[faint.size < SMALL_PX])
    return best.xyxy[: max(always, np.count_nonzero(best.score >= least_score))]


def specks(rgb: NDArray[np.uint8], most: int) -> NDArray[np.float32]:
    """Boxes on the spots that differ most from a calm surrounding: a lone person whom the network scores at nothing."""
    height, width = (side // SPECK_SCALE // SPECK_CELLS * SPECK_CELLS for side in rgb.shape[:2])
    if not height or not width:
        return np.zeros((0, 4), np.float32)
    coarse = cv2.resize(
        rgb[: height * SPECK_SCALE, : width * SPECK_SCALE], (width, height), interpolation=cv2.INTER_AREA
    )
    red, green, blue = cv2.split(cv2.absdiff(coarse, cv2.blur(coarse, (7, 7))))
    unlike = np.maximum(np.maximum(red, green), blue).astype(np.float32)
    standing_out = (unlike / (cv2.blur(unlike, (15, 15)) + LEAST_SPECK)) * (unlike >= LEAST_SPECK)
    squares = standing_out.reshape(-1, SPECK_CELLS, width // SPECK_CELLS, SPECK_CELLS).swapaxes(1, 2)
    blocks = squares.reshape(-1, SPECK_CELLS**2)
    peaks = blocks.max(axis=1)
    chosen = np.argsort(-peaks, kind="stable")[: min(most, np.count_nonzero(peaks))]
    (row, column), (down, across) = divmod(chosen, width // SPECK_CELLS), divmod(blocks[chosen].argmax(1), SPECK_CELLS)
    centres = (np.column_stack([column, row]) * SPECK_CELLS + np.column_stack([across, down]) + 0.5) * SPECK_SCALE
    return _squares(centres, TINY_PX)


def tiny(faint: People, size_wh: tuple[int, int]) -> NDArray[np.float32]:
    """The likeliest tiny, doubtful boxes."""
    best = _best_of_each_cell(faint)
    return best[(best.size < TINY_PX) & (best.score < 0.3)].xyxy[: TINY_A_MEGAPIXEL * size_wh[0] * size_wh[1] // 10**6]


def doubts(people: People, size_wh: tuple[int, int]) -> NDArray[np.float32]:
    """Squares around a video frame's likeliest small, doubtful boxes."""
    doubtful = people[(people.size < SMALL_PX) & (people.score >= 0.03) & (people.score < 0.4)]
    best = doubtful.xyxy[: DOUBTS_A_MEGAPIXEL * size_wh[0] * size_wh[1] // 10**6]
    return _squares((best[:, :2] + best[:, 2:]) / 2, DOUBT_PX)


def _squares(centres: NDArray[np.floating], side: int) -> NDArray[np.float32]:
    return np.hstack([centres - side / 2, centres + side / 2]).astype(np.float32)


def _best_of_each_cell(people: People) -> People:
    """Best first."""
    people = people[np.argsort(-people.score, kind="stable")]
    column, row = ((people.xyxy[:, :2] + people.xyxy[:, 2:]) / (2 * CELL_PX)).astype(np.int64).T
    return people[np.sort(np.unique(row << 32 | column, return_index=True)[1])]
