"""Made-up training pictures: red blocks for people, on dark noise."""

from functools import partial

import numpy as np

from training.examples import Example, as_xyxy


def paint(size_wh, boxes, seed):
    rgb = np.random.default_rng(seed).integers(0, 50, (size_wh[1], size_wh[0], 3), np.uint8)
    for left, top, right, bottom in boxes.astype(int):
        rgb[top:bottom, left:right] = (255, 30, 30)
    return rgb


def painted_example(seed, count=6, size_wh=(128, 96), **fields):
    """Its people are 6x12 px, and never touch."""
    columns, rows = size_wh[0] // 16, size_wh[1] // 24
    slots = np.random.default_rng(seed).permutation(columns * rows)[:count]
    corners = np.column_stack([slots % columns * 16 + 4, slots // columns * 24 + 6])
    boxes = as_xyxy(np.hstack([corners, np.add(corners, (6, 12))]))
    return Example(f"{seed}.png", "site", seed, size_wh, partial(paint, size_wh, boxes, seed), boxes, **fields)
