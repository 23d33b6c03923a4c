"""The detail levels: at which scales the network is shown a picture."""

from typing import Literal

import numpy as np

from detector.people import People

Detail = Literal["640", "1280", "standard", "auto", "finest", "native"]

DETAILS: tuple[Detail, ...] = ("640", "1280", "standard", "auto", "finest")
DEFAULT_DETAIL: Detail = "auto"
NATIVE: Detail = "native"  # For live cameras: every pixel, with none of the enlarging that costs frames.
LIVE_DETAILS = (NATIVE, *DETAILS)
FLOOR = 0.01  # Proposals are kept down to this score, so that a slider never reruns the model.
VIDEO_FLOOR = 0.05  # A person has many frames in which to pass this, and so has every bush.
HINT_FLOOR = 0.0002  # Too faint to propose, but it may be worth a closer look.
DEFAULT_RATE = 3.0  # Frames a second.

# Stock weights see people from about 24 px, so a 12 px person needs 2x at the least.
ENLARGEMENT = 2.0
CLOSER = 3.0
RECHECK_SCALE = 2.5  # For the small, doubtful boxes of a video frame.
# Someone too big for one pass's overlap, and for enlarging, is still over 20 px in a pass this many times coarser.
PYRAMID_STEP = 3
# In the network's pixels. Whoever a seam of the 1x pass cuts is hinted at, and seen whole at 2x.
OVERLAP = 128
OVERLAP_1X = 32
# A pass is left out where another is this near to it in scale.
NEAR = 0.8
# Up to here, all of a picture at 3x costs less than a Full HD one does at 2x.
SMALL_FRAME_PIXELS = 800_000


def whole_scale(size_wh: tuple[int, int], detail: Detail) -> float:
    """The scale of the first pass, which shows the whole picture at once."""
    if detail not in LIVE_DETAILS:
        raise ValueError(f"Detail is {detail!r}, but must be one of {', '.join(DETAILS)}.")
    side = max(size_wh)
    if detail == NATIVE:
        return 1 / 4 if side > 960 else max(1, 640 / side)  # Someone who fills a large picture is too large at 1x.
    return (1280 if detail == "1280" or (detail == "standard" and side > 960) else 640) / side


def pyramid(whole: float) -> list[float]:
    """The scales of the tiled passes, coarsest first, so that every size of person is seen whole by some pass."""
    scales = []
    scale = 1.0
    while whole < scale * NEAR:
        scales.append(scale)
        scale /= PYRAMID_STEP
    return scales[::-1]


def overlap(scale: float) -> int:
    return OVERLAP_1X if scale == 1 else OVERLAP


def is_small(size_wh: tuple[int, int]) -> bool:
    return size_wh[0] * size_wh[1] <= SMALL_FRAME_PIXELS


def wants_closer_pass(people: People) -> bool:
    """Whether nobody is clearly seen, or a quarter of those who are are tiny."""
    sizes = people.size[people.score >= 0.3]
    return not len(sizes) or bool(np.quantile(sizes, 0.25) < 20)


def is_close_up(people: People, size_wh: tuple[int, int]) -> bool:
    """Whether someone is clearly seen, and everyone who may be there is large in the picture."""
    return bool((people.score >= 0.6).any() and (people.size[people.score >= 0.1] >= max(size_wh) / 5).all())
