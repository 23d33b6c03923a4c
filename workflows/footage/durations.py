"""Times into a video, as users write them."""

from functools import reduce


def seconds(text: str) -> float:
    """Seconds, M:SS or H:MM:SS. Raises ValueError."""
    return reduce(lambda total, part: total * 60 + float(part), text.split(":"), 0.0)
