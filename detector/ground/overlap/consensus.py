"""Which matches to believe, and a first guess at each photo's heading and height, however wrong its tags are.

Level vectors are complex, north + i east. A photo's *gauge* is its height times e^(i heading): what takes its picture,
levelled and seen from 1 m, onto the ground. Two photos and their GPS give a gauge for each, with no other tag.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from detector.boxes import Floats
from detector.ground.overlap.bundle import GPS_NOISE_M
from detector.ground.overlap.ties import area
from models.opencv import cv2

Pair = tuple[int, int]
# Nearer than this, GPS cannot say which way one camera lies from the other.
MIN_BASE_M = 5.0
_HEIGHTS_M = 2.0, 1000.0
# With a wrong heading, the most that any recorded height may stand for; with a right one, the most that it may lack.
_LOW_FLIGHT_M, _CLIFF_M = 60.0, 200.0
# How far two gauges may differ, in radians and as a share. Slopes and trees account for this much.
_SLACK = 0.25
# What one pair needs to overrule a tag alone: this many ties, over this share of a picture.
_STRONG_TIES, _STRONG_SPREAD = 30, 0.1


@dataclass(frozen=True)
class Tagged:
    """A photo by its tags. `heading` is in radians. Either of the last two may be NaN."""

    place: complex
    heading: float
    height_m: float


@dataclass(frozen=True)
class _Vote:
    gauges: tuple[complex, complex]
    slack: float
    is_strong: bool


def believed(
    photos: list[Tagged], ties: Mapping[Pair, Floats], levelled: Mapping[Pair, Floats]
) -> dict[Pair, tuple[complex, complex]]:
    """The pairs to adjust with, each with its photos' gauges. `levelled` are (N, 2, 2): the ties, seen from 1 m.

    A pair that bears out the tags is believed. One that contradicts them needs a second pair that says the same, and
    more pairs on its side than the tags have. With none for or against, it must be strong, and blame one tag only.
    """
    votes, hovering = {}, {}
    for pair, points in levelled.items():
        first, second = photos[pair[0]], photos[pair[1]]
        fit, _ = cv2.estimateAffinePartial2D(points[:, 1].copy(), points[:, 0].copy(), method=cv2.LMEDS)
        if fit is None:
            continue
        turn, shift, base = complex(*fit[:, 0]), complex(*fit[:, 2]), second.place - first.place
        if abs(base) < MIN_BASE_M:
            gauge, other = (one.height_m * np.exp(1j * one.heading) for one in (first, second))
            if abs(gauge * shift - base) < MIN_BASE_M and abs(gauge * turn - other) < _SLACK * abs(other):
                hovering[pair] = gauge, other
        elif turn and _HEIGHTS_M[0] * abs(shift) < abs(base) < _HEIGHTS_M[1] * abs(shift):
            is_strong = len(points) >= _STRONG_TIES and area(ties[pair][:, :2]) >= _STRONG_SPREAD
            votes[pair] = _Vote((base / shift, base / shift * turn), _SLACK + 2 * GPS_NOISE_M / abs(base), is_strong)

    said: defaultdict[int, list[tuple[complex, float]]] = defaultdict(list)
    for pair, vote in votes.items():
        for photo, gauge in zip(pair, vote.gauges, strict=True):
            said[photo].append((gauge, vote.slack))
    return hovering | {pair: vote.gauges for pair, vote in votes.items() if _carries(pair, vote, photos, said)}


def _carries(pair: Pair, vote: _Vote, photos: list[Tagged], said: Mapping[int, list[tuple[complex, float]]]) -> bool:
    faults, seconded, is_alone = set(), False, True
    for photo, gauge in zip(pair, vote.gauges, strict=True):
        own = _faults(photos[photo], gauge, vote.slack)
        backers = sum(abs(np.log(other / gauge)) < max(slack, vote.slack) for other, slack in said[photo])
        if own and backers <= sum(not _faults(photos[photo], other, slack) for other, slack in said[photo]):
            return False
        if abs(gauge) > _highest_m(photos[photo].height_m, own):
            return False
        faults |= own
        seconded, is_alone = seconded or backers > 1, is_alone and len(said[photo]) == 1
    return not faults or seconded or (is_alone and vote.is_strong and len(faults) == 1)


def _highest_m(recorded_m: float, faults: set[str]) -> float:
    """What hardly moves between photos seems far below, but may be going along with the camera, like a boat."""
    return max(2.5 * recorded_m, _LOW_FLIGHT_M) if "heading" in faults else recorded_m + _CLIFF_M


def _faults(photo: Tagged, gauge: complex, slack: float) -> set[str]:
    """The tags that this gauge contradicts, or that are missing."""
    off = {
        "heading": abs(np.remainder(np.angle(gauge) - photo.heading + np.pi, 2 * np.pi) - np.pi),
        "height": abs(np.log(abs(gauge) / max(photo.height_m, 0.1))),
    }
    return {tag for tag, amount in off.items() if not amount <= slack}
