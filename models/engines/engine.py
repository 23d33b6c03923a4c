"""What an engine is."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from models.weights import ModelError

Notify = Callable[[str], None]
TILE_MULTIPLE = 32
SHEET_WH = (640, 384)  # Most of the work comes in this one shape, which an engine can compile for.
PADDING_GREY = (114, 114, 114)


class TileBoxes(NamedTuple):
    """One tile's boxes before merging, in the tile's pixels: (N, 4), (N,) and (N, D)."""

    xyxy: NDArray[np.float32]
    score: NDArray[np.float32]
    features: NDArray[np.float32]


def is_finite(boxes: TileBoxes) -> bool:
    return bool(np.isfinite(boxes.score).all() and np.isfinite(boxes.xyxy).all())


def require_finite(boxes: TileBoxes) -> TileBoxes:
    """Left alone, such scores would be stored as a picture with nobody in it."""
    if not is_finite(boxes):
        raise ModelError("The model gives scores or boxes that are not numbers.")
    return boxes


class Patch(NamedTuple):
    """The part `xyxy` of a picture, scaled to `size_wh`, with its top left corner at `corner_xy` of a sheet."""

    rgb: NDArray[np.uint8]
    xyxy: tuple[int, int, int, int]
    size_wh: tuple[int, int]
    corner_xy: tuple[int, int] = (0, 0)
    mirrored: bool = False


class Sheet(NamedTuple):
    """A tile that is planned, but not yet painted. What no patch covers is PADDING_GREY."""

    size_wh: tuple[int, int]
    patches: list[Patch]


class Engine(Protocol):
    name: str
    tile_side: int  # The largest tile that suits the network.
    gives_hints: bool  # Whether its faintest scores mark people who are too small for it.

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[TileBoxes]:
        """Yield each tile's boxes that score `floor` or more, in order, holding only a few tiles at once.

        Tiles are contiguous RGB, HxWx3, with sides that are multiples of TILE_MULTIPLE. Threads may share an engine.
        """


@runtime_checkable
class SheetEngine(Protocol):
    """An engine on a graphics card, which is sent each picture once, and enlarges, cuts and packs there."""

    def run_sheets(self, sheets: Iterable[Sheet], floor: float) -> Iterator[TileBoxes]:
        """As `Engine.run` on the painted sheets."""


@dataclass
class GpuShare:
    """What the passes and networks of one search share on a card. A `SheetEngine` fills it in.

    `suppress` takes boxes, scores and an IoU, and gives the row of the box that stands for each, or None.
    """

    uploads: dict[Any, Any] = field(default_factory=dict)
    suppress: Callable[[NDArray[np.float32], NDArray[np.float32], float], NDArray[np.intp] | None] | None = None


_share: ContextVar[GpuShare | None] = ContextVar("share", default=None)


def gpu_share() -> GpuShare:
    """Outside `keeping_uploads`, an empty one each time."""
    return _share.get() or GpuShare()


@contextmanager
def keeping_uploads() -> Iterator[None]:
    """Pictures stay on the card for all of this block, and must not change during it."""
    token = _share.set(gpu_share())
    try:
        yield
    finally:
        _share.reset(token)
