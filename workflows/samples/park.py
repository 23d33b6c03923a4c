"""A painted park, as a drone would see it at a slant."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from models.opencv import cv2

Floats = NDArray[Any]

WIDTH, HEIGHT = 1280, 600
# Pixels to a metre, at the top of the picture and at its bottom.
FAR, NEAR = 7.5, 24.0
FOCAL_PX = 1200
FOUNTAIN_M = 4, 76
TREES = 30


def scale_at(y: Any) -> Any:
    """Pixels to a metre in this row."""
    return FAR + (NEAR - FAR) * y / HEIGHT


def _cover(rgb: Floats, colour: ArrayLike, share: Floats) -> None:
    rgb += (np.asarray(colour, np.float32) - rgb) * share.clip(0, 1)[..., None]


def painted(random: Generator) -> tuple[Floats, Floats]:
    """The picture, and at each pixel how likely somebody is to stand there."""
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    scale = scale_at(y)
    across_m, away_m = (x - WIDTH / 2) / scale, FOCAL_PX / scale

    def noise(grain_m: float) -> Floats:
        cells = random.standard_normal((256, 256), np.float32)
        return cv2.remap(
            cells, across_m / grain_m % 256, away_m / grain_m % 256, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP
        )

    def within(distance_m: Floats, edge_m: float) -> Floats:
        return np.asarray((edge_m - distance_m) * scale / 2).clip(0, 1)

    rgb = np.full((HEIGHT, WIDTH, 3), (104, 134, 72), np.float32)
    _cover(rgb, (150, 152, 92), 0.3 + 0.16 * noise(11) + 0.1 * noise(2.5))
    rgb += (4 * np.tanh(4 * np.sin(across_m + away_m / 2)) + 3 * noise(0.6) + 4 * noise(0.15))[..., None]

    centre_m = np.hypot(across_m - FOUNTAIN_M[0], away_m - FOUNTAIN_M[1])
    along = abs(across_m - FOUNTAIN_M[0] - 8 * np.sin((away_m - FOUNTAIN_M[1]) / 14))
    crossing = abs(away_m - FOUNTAIN_M[1] - 9 * np.sin((across_m - FOUNTAIN_M[0]) / 19))
    path_m = np.minimum.reduce([along - 2.6, crossing - 3, centre_m - 11.5, abs(away_m + across_m / 6 - 122) - 3])
    _cover(rgb, (140, 136, 112), within(path_m + 0.07 * noise(0.5), 0.3))
    grit = 2.5 * noise(4) + 2 * noise(0.7) + 3 * noise(0.12) - 9 * (centre_m < 11) * (centre_m % 1.8 < 0.2)
    _cover(rgb, np.add((192, 183, 166), grit[..., None]), within(path_m, 0))
    _cover(rgb, (222, 218, 208), within(centre_m, 4.2))
    _cover(rgb, np.add((78, 128, 146), 7 * noise(0.35)[..., None]), within(centre_m, 3.7))

    bare = rgb.copy()
    rows, columns = np.nonzero((path_m > 9) & ((y < 70) | (abs(x - WIDTH / 2) > 480)))
    for spot in np.sort(random.choice(len(rows), TREES)):
        _plant_tree(rgb, int(columns[spot]), int(rows[spot]), random)
    return rgb, np.where(path_m < 0, 1, 0.15) * (centre_m > 4.5) * (rgb == bare).all(axis=2)


def _plant_tree(rgb: Floats, x: int, y: int, random: Generator) -> None:
    """Its crown is many small leaves, lit from the upper left."""
    radius = scale_at(y) * random.uniform(2.2, 3.4)
    near = rgb[max(y - 50, 0) : y + 50]
    shade, centre = np.zeros(near.shape[:2], np.float32), (int(x + radius * 0.6), min(y, 50))
    cv2.ellipse(shade, centre, (int(radius * 1.1), int(radius * 0.4)), 0, 0, 360, [0.45], -1)
    _cover(near, (24, 38, 30), cv2.blur(shade, (9, 5)))
    cv2.line(rgb, (x, y), (x, int(y - radius)), (62, 50, 40), max(int(radius / 9), 1))
    green = np.array((66, 98, 48)) + random.uniform(-10, 14, 3) * (1, 1, 0.4)
    clumps = random.uniform(-0.6, 0.6, (24, 1, 2))
    leaves = random.normal(0, 0.12, (24, 40, 2))
    light = 1 - 0.3 * clumps.sum(axis=2) - 1.3 * leaves.sum(axis=2) + random.normal(0, 0.08, (24, 40))
    places = ((clumps + leaves) * radius + (x, y - 1.15 * radius)).astype(int).reshape(-1, 2)
    for place, colour in zip(places.tolist(), np.outer(light, green).tolist(), strict=True):
        cv2.circle(rgb, place, round(radius / 18), colour, -1)
