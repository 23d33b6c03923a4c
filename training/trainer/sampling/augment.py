"""Changes to a training sample. Each keeps the labels true, and leaves its arguments as they were.

Those that join samples are for fully checked ones.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from detector.crops import Pixels
from models.opencv import cv2
from training.evaluation.matching import share_inside
from training.examples import Xyxy
from training.trainer.sampling.samples import Sample, overlay

Draw = Callable[[tuple[int, int]], Sample]
MOST_PASTED = 6
TINY_PX = 64
MARGIN = 3  # The pixels around a pasted box, over which it fades.


def mosaic(draw: Draw, size_wh: tuple[int, int], random: Generator) -> Sample:
    width, height = size_wh
    x, y = (random.uniform(0.3, 0.7, 2) * size_wh).astype(int).tolist()
    nobody = np.zeros((0, 4), np.float32)
    sample = Sample(np.zeros((height, width, 3), np.uint8), nobody, nobody)
    for left, top, right, bottom in ((0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)):
        sample = overlay(sample, draw((right - left, bottom - top)), left, top)
    return sample


def mixup(sample: Sample, other: Sample, random: Generator) -> Sample:
    share = random.beta(32, 32)
    rgb = np.asarray(cv2.addWeighted(sample.rgb, share, other.rgb, 1 - share, 0), np.uint8)
    return Sample(rgb, np.concatenate([sample.people, other.people]), np.concatenate([sample.ignore, other.ignore]))


def cutmix(sample: Sample, draw: Draw, random: Generator) -> Sample:
    width, height = (random.uniform(0.3, 0.6, 2) * sample.size_wh).astype(int).tolist()
    left, top = random.integers(np.subtract(sample.size_wh, (width, height)) + 1).tolist()
    return overlay(sample, draw((width, height)), left, top)


def copy_paste(sample: Sample, donor: Sample, random: Generator) -> Sample:
    """Paste some of the donor's tiny people, those who stand clear of others, on free ground."""
    rgb, people = sample.rgb.copy(), sample.people
    with_margin = donor.people + np.array([-1, -1, 1, 1]) * MARGIN
    alone = (share_inside(np.concatenate([donor.people, donor.ignore]), with_margin) > 0.2).sum(axis=0) == 1
    tiny = (donor.people[:, 2:] - donor.people[:, :2]).max(axis=1) <= TINY_PX
    for box in random.permutation(donor.people[alone & tiny])[:MOST_PASTED]:
        shift = random.integers(-np.floor(box[:2]), np.floor(sample.size_wh - box[2:]) + 1)
        placed = (box + np.tile(shift, 2)).astype(np.float32)[None]
        if not share_inside(placed, np.concatenate([people, sample.ignore])).any():
            _blend(rgb, np.roll(donor.rgb, shift[::-1], axis=(0, 1)), placed[0])
            people = np.concatenate([people, placed])
    return Sample(rgb, people, sample.ignore)


def new_background(sample: Sample, ground: Sample) -> Sample:
    """The sample's people, where they stood, on another picture. Any of its own whom they touch are ignored."""
    rgb = ground.rgb.copy()
    for box in sample.people:
        _blend(rgb, sample.rgb, box)
    touched = share_inside(ground.people, sample.people).any(axis=1)
    people = np.concatenate([sample.people, ground.people[~touched]])
    return Sample(rgb, people, np.concatenate([ground.ignore, ground.people[touched]]))


def _blend(target: Pixels, source: Pixels, box: Xyxy) -> None:
    """Copy the box from `source` to the same place in `target`, fading out around it."""
    left, top = np.maximum(box[:2] - MARGIN, 0).astype(int)
    right, bottom = np.minimum(np.ceil(box[2:]) + MARGIN, target.shape[1::-1]).astype(int)
    x, y = np.arange(left, right) + 0.5, np.arange(top, bottom)[:, None] + 0.5
    outside = np.maximum(np.maximum(box[0] - x, x - box[2]), np.maximum(box[1] - y, y - box[3]))
    alpha = (1 - outside / MARGIN).clip(0, 1)[..., None]
    part = np.s_[top:bottom, left:right]
    target[part] = (alpha * source[part] + (1 - alpha) * target[part]).round()


def flip(sample: Sample) -> Sample:
    def mirrored(xyxy: Xyxy) -> Xyxy:
        result = xyxy.copy()
        result[:, [2, 0]] = sample.size_wh[0] - xyxy[:, [0, 2]]
        return result

    rgb, checked = np.asarray(cv2.flip(sample.rgb, 1), np.uint8), sample.checked
    return Sample(rgb, mirrored(sample.people), mirrored(sample.ignore), None if checked is None else mirrored(checked))


def contrast(sample: Sample, most: float, random: Generator) -> Sample:
    """Contrast and brightness, and a slight cast of colour."""
    gain, lift = 1 + random.uniform(-most, most), 128 * random.uniform(-most, most)
    tones = ((np.arange(256)[:, None] - 128) * gain + 128 + lift) * (1 + random.uniform(-most, most, 3) / 4)
    table = tones.clip(0, 255).round().astype(np.uint8)[None]
    return sample._replace(rgb=np.asarray(cv2.LUT(sample.rgb, table), np.uint8))


def pixelate(sample: Sample, random: Generator) -> Sample:
    share = random.uniform(0.35, 0.6)
    coarse = cv2.resize(sample.rgb, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
    rgb = cv2.resize(coarse, sample.size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
    return sample._replace(rgb=np.asarray(rgb, np.uint8))


def occlude(sample: Sample, random: Generator) -> Sample:
    """Hide the lower part of a third of the people, behind the colour of some other place."""
    rgb = sample.rgb.copy()
    for left, top, right, bottom in sample.people[random.random(len(sample.people)) < 1 / 3].round().astype(int):
        colour = sample.rgb[random.integers(rgb.shape[0]), random.integers(rgb.shape[1])]
        rgb[round(bottom - (bottom - top) * random.uniform(0.2, 0.4)) : bottom, left:right] = colour
    return sample._replace(rgb=rgb)
