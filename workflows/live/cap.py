"""Keep the live frames that nobody has judged under a size. A frame with any verdict on it is never removed."""

import math
import os
from collections.abc import Sequence

from base.errors import BadRequest
from storage.queries.video import live
from storage.queries.video.live import LiveFrameRow
from storage.store import Store

DEFAULT_GB = 5
LIKELY_SCORE = 0.25
FRAMES_A_WRITE = 100  # So that a verdict never waits long.
CHECK_SHARE = 0.02  # Of the cap: what may be added between two checks.


def cap_bytes() -> int:
    try:
        gigabytes = float(os.environ.get("TINYSPOT_LIVE_GB") or DEFAULT_GB)
    except ValueError:
        gigabytes = 0
    if not 0 < gigabytes < math.inf:
        raise BadRequest("TINYSPOT_LIVE_GB must be a number above 0.")
    return round(gigabytes * 1e9)


def trim(store: Store, cap: int) -> bool:
    """Only pictures go: who was in them stays. True if someone's best picture had to go too."""
    with store.db.read() as db:
        frames = live.unjudged_frames(db, LIKELY_SCORE)
    doomed = _choose(frames, sum(frame.bytes for frame in frames) - round(cap * (1 - CHECK_SHARE)))
    for first in range(0, len(doomed), FRAMES_A_WRITE):
        with store.db.write() as db:
            gone = live.remove_frames(db, doomed[first : first + FRAMES_A_WRITE])
        for frame in gone:
            store.media.delete(store.media.frame_path(frame.sha256, frame.number))
        store.cache.forget([frame.id for frame in gone])
    return any(frame.leads for frame in doomed)


def _choose(frames: Sequence[LiveFrameRow], excess: int) -> list[LiveFrameRow]:
    """The older half is first thinned to each likely person's best frame. After that, the oldest go."""
    half, doomed = len(frames) // 2, []
    for frame in [*sorted(frames[:half], key=lambda frame: frame.leads), *frames[half:-1]]:
        if excess <= 0:
            break
        doomed.append(frame)
        excess -= frame.bytes
    return doomed
