"""From the pixels that labels were drawn on to those of the upright, full-size picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from training.datasets.model import Label, SizeWh, bounds
from training.datasets.text import Unreadable


@dataclass(frozen=True)
class Placing:
    """Labels were drawn on a picture of `drawn_wh`, which EXIF `orientation` turns upright."""

    drawn_wh: SizeWh
    size_wh: SizeWh
    orientation: int = 1

    @property
    def turns(self) -> bool:
        return self.orientation != 1

    @property
    def scales(self) -> bool:
        return self.drawn_wh != (self.size_wh[::-1] if self.turns else self.size_wh)

    def __call__(self, label: Label) -> Label:
        if not (self.turns or self.scales):
            return label
        # Masks and key points in `extra` are in the old pixels, and would be misplaced.
        polygons = [self._points(polygon) for polygon in label.polygons]
        return replace(label, xyxy=bounds([self._points(label.xyxy)]), polygons=polygons, extra={})

    def _points(self, flat: Sequence[float]) -> list[float]:
        moved = []
        for x, y in zip(flat[::2], flat[1::2], strict=True):
            u, v = x / self.drawn_wh[0], y / self.drawn_wh[1]
            u, v = {1: (u, v), 5: (v, u), 6: (1 - v, u), 7: (1 - v, 1 - u), 8: (v, 1 - u)}[self.orientation]
            moved += [u * self.size_wh[0], v * self.size_wh[1]]
        return moved


def place(drawn_wh: SizeWh | None, size_wh: SizeWh, orientation: int) -> Placing:
    """Raises `Unreadable` where neither a quarter turn nor a resize explains the size that a label file states."""
    if drawn_wh is None or min(drawn_wh) <= 0:
        return Placing(size_wh, size_wh)
    if _same_shape(drawn_wh, size_wh):
        return Placing(drawn_wh, size_wh)
    if orientation >= 5 and _same_shape(drawn_wh, size_wh[::-1]):
        return Placing(drawn_wh, size_wh, orientation)
    raise Unreadable(
        f"the labels are for a picture of {drawn_wh[0]}x{drawn_wh[1]}, but this one is {size_wh[0]}x{size_wh[1]}. "
        "It was cropped, stretched or turned, so they are left out: use the picture that was labelled"
    )


def _same_shape(one: SizeWh, other: SizeWh) -> bool:
    """Whether the smaller is the larger resized, give or take the rounding of a side."""
    small, large = sorted((one, other), key=max)
    scale = max(small) / max(large)
    return all(abs(big * scale - little) < 1 for little, big in zip(small, large, strict=True))
