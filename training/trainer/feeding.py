"""Batches for the optimiser. For a graphics card, other processes draw them ahead, and they wait in pinned memory."""

import math
from collections.abc import Generator, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import psutil
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from base.logs import log
from models.engines.gpu.painting import upload
from models.environment import core_count
from models.opencv import cv2
from training.trainer.sampling.pictures import MOST_PIXELS
from training.trainer.sampling.sampler import Sampler
from training.trainer.sampling.samples import Sample

MOST_PROCESSES = 12
PROCESS_BYTES = 800 * 10**6  # With its batches, and without its decoded pictures.


class Batch(list[Sample]):
    """Samples whose pixels lie together in `tiles`."""

    def __init__(self, samples: Sequence[Sample], tiles: Tensor) -> None:
        super().__init__(samples)
        self.tiles = tiles


def tiles_of(samples: Sequence[Sample], device: torch.device | str) -> Tensor:
    """As uint8 (B, H, W, 3)."""
    tiles = samples.tiles if isinstance(samples, Batch) else torch.from_numpy(np.stack([one.rgb for one in samples]))
    return upload(tiles, device)


def parts_of(samples: Sequence[Sample], most: int) -> Iterator[Sequence[Sample]]:
    for start in range(0, len(samples), most):
        part = slice(start, start + most)
        yield Batch(samples[part], samples.tiles[part]) if isinstance(samples, Batch) else samples[part]


def process_count(sampler: Sampler, device: str) -> int:
    """None on a CPU, whose cores the network needs. Each keeps its own decoded pictures."""
    each = PROCESS_BYTES + 3 * min(sum(math.prod(example.size_wh) for example in sampler.examples), MOST_PIXELS)
    return (
        0 if device == "cpu" else min(core_count() - 1, psutil.virtual_memory().available // 2 // each, MOST_PROCESSES)
    )


def batches(
    sampler: Sampler, first: int, size: int, processes: int, pins: bool = False
) -> Generator[Sequence[Sample], None, None]:
    """The sampler's batches from number `first` on, the same whoever draws them. Closing it ends the processes."""
    number = first
    if processes:
        try:
            for tiles, labels, unreadable in DataLoader(
                _Batches(sampler, size),
                batch_size=None,
                sampler=count(first),
                num_workers=processes,
                collate_fn=tuple,
                pin_memory=pins,
                multiprocessing_context="spawn",
                generator=torch.Generator(),  # Its seed would otherwise be drawn from the training's.
            ):
                sampler.pictures.unreadable |= {sampler.examples[index]: why for index, why in unreadable}
                yield Batch([Sample(rgb, *boxes) for rgb, boxes in zip(tiles.numpy(), labels, strict=True)], tiles)
                number += 1
        except Exception as error:  # noqa: BLE001  # A container may lack shared memory. A fault of the data comes again below.
            log.warning("Batches are no longer drawn ahead: %s", error)
    for later in count(number):
        yield sampler.batch(later, size)


class _Batches(Dataset[Any]):
    def __init__(self, sampler: Sampler, size: int) -> None:
        self._sampler, self._size = sampler, size

    def __getitem__(self, number: int) -> Any:
        cv2.setNumThreads(0)
        samples, unreadable = self._sampler.batch(number, self._size), self._sampler.pictures.unreadable
        # Shared here, where a failure is reported. In the queue's own thread it would lose the batch in silence.
        tiles = tiles_of(samples, "cpu").share_memory_()
        causes = [(index, unreadable[one]) for index, one in enumerate(self._sampler.examples) if one in unreadable]
        return tiles, [(one.people, one.ignore) for one in samples], causes
