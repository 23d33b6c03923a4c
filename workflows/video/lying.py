"""Whether someone is down: at rest in a fixed view, and lying. Events and live alerts go by this one rule.

A small person's posture is often unknown, so the readings of a whole rest vote. Someone too small to read is lying if
their box has toppled, from tall to as wide as it was tall. Where a wide lens tilts people, walkers read as lying too,
so readings count for nothing on someone who has just walked up that way.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

DOWN_S = 4.0  # Lying for longer is flagged.
SHORTEST_REST_S = 1.5
RESTING_IOU = 0.4  # With the rest's mean box.
LOST_S = 30.0
UP_AGAIN_S = 10.0
# Lying readings must be this share of all, outnumber the upright, and have scores that add up to two clear boxes.
LYING_SHARE = 0.15
ENOUGH_EVIDENCE = 0.75
LEAST_VOTE = 0.2
TALL, WIDE = 1.6, 1.3  # Height over width, and width over height.
TALL_SIGHTINGS = 3
# A likely person who comes to rest in a box this squat is worth reading often, for this long.
SQUAT, LIKELY_SCORE, IN_DOUBT_S = 0.7, 0.25, 12.0
# Nobody who is lying covers this many of their lengths in this time.
WALKED_LENGTHS, WALKED_S = 1.5, 4.0

Box = Sequence[float]


def _sides(box: Box) -> tuple[float, float]:
    return box[2] - box[0], box[3] - box[1]


def _iou(one: Box, other: Box) -> float:
    """In plain floats, as it runs box by box."""
    across, down = (min(one[axis + 2], other[axis + 2]) - max(one[axis], other[axis]) for axis in (0, 1))
    common = max(across, 0) * max(down, 0)
    return common / (math.prod(_sides(one)) + math.prod(_sides(other)) - common + 1e-9)


def _lengths_apart(one: Box, other: Box) -> float:
    centres = [((box[0] + box[2]) / 2, (box[1] + box[3]) / 2) for box in (one, other)]
    return math.dist(*centres) / max(*_sides(one), 1)


@dataclass
class Rest:
    """A time in one place, with the votes of its readings."""

    from_s: float
    to_s: float
    box: Box
    walked_up_tilted: bool
    count: int = 0
    readings: int = 0
    upright: int = 0
    lying: int = 0
    evidence: float = 0
    toppled: bool = False

    @property
    def lying_s(self) -> float:
        is_read = self.lying > max(self.upright, 1) and self.lying >= LYING_SHARE * self.readings
        is_read &= self.evidence >= ENOUGH_EVIDENCE and not self.walked_up_tilted
        is_lying = is_read or (self.toppled and self.lying >= self.upright)
        return self.to_s - self.from_s if is_lying and self.to_s - self.from_s >= SHORTEST_REST_S else 0


class Lying:
    """Follows one person, whose sightings come in order."""

    def __init__(self) -> None:
        self.rest: Rest | None = None
        self._read_lying: deque[tuple[float, Box]] = deque(maxlen=64)
        self._tall: deque[Box] = deque(maxlen=TALL_SIGHTINGS)
        self._earlier_s, self._down_at = 0.0, -math.inf

    @property
    def is_down(self) -> bool:
        """Shifting about on the ground does not start the count again."""
        return self._earlier_s + (self.rest.lying_s if self.rest else 0) > DOWN_S

    def is_in_doubt(self, score: float = 0) -> bool:
        """Whether more readings may show that they are down."""
        if not (rest := self.rest) or self.is_down or not 0 < rest.to_s - rest.from_s <= IN_DOUBT_S:
            return False
        width, height = _sides(rest.box)
        return rest.upright <= rest.lying + 2 and (
            rest.lying > 0 or (width >= SQUAT * height and score >= LIKELY_SCORE)
        )

    def is_up_again(self, time_s: float) -> bool:
        return time_s - self._down_at > UP_AGAIN_S

    def see(self, time_s: float, box: Box, score: float, posture: str | None) -> Rest:
        """`posture` is None where it was not read. Returns the rest that this sighting is part of."""
        rest = self.rest
        if rest is None or time_s - rest.to_s > LOST_S or _iou(rest.box, box) < RESTING_IOU:
            self._earlier_s += rest.lying_s if rest else 0
            recent = (then for at, then in self._read_lying if time_s - at <= WALKED_S)
            walked = any(_lengths_apart(box, then) > WALKED_LENGTHS for then in recent)
            rest = self.rest = Rest(time_s, time_s, box, walked)
        rest.to_s, rest.count = time_s, rest.count + 1
        rest.box = [mean + (edge - mean) / rest.count for mean, edge in zip(rest.box, box, strict=True)]
        rest.readings += posture is not None
        rest.upright += posture not in (None, "unknown", "lying")
        if posture == "lying":
            rest.upright *= rest.lying > 0  # Those before the first were of someone on their way down.
            rest.lying, rest.evidence = rest.lying + 1, rest.evidence + max(score, LEAST_VOTE)
            self._read_lying.append((time_s, box))
        rest.toppled = self._has_toppled(rest.box)
        if _sides(box)[1] >= TALL * _sides(box)[0]:
            self._tall.append(box)
        if rest.lying_s:
            self._down_at = time_s
        elif self.is_up_again(time_s):
            self._earlier_s = 0
        return rest

    def _has_toppled(self, box: Box) -> bool:
        width, height = _sides(box)
        if width < WIDE * height or len(self._tall) < TALL_SIGHTINGS:
            return False
        return all(0.7 < width / max(_sides(tall)[1], 1) < 1.5 and _lengths_apart(box, tall) < 2 for tall in self._tall)
