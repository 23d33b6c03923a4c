"""Runs sheets on a CUDA card or Apple's GPU.

1. Sheets of one size, from any thread, are joined into a batch whose length is padded to a power of two (`batching`).
2. A CUDA card is sent each picture once, and enlarges, cuts and packs it (`painting`).
3. The network gives a row for every cell, so no shape depends on who is in the picture. On CUDA it is replayed from a
   graph (`graphs`), or run by TensorRT (`tensorrt_engine`).
4. The rows above the floor are sorted to the front, and a fixed number of them are copied back (`table`).
5. When the search merges its passes, a CUDA card does the suppressing (`suppression`).
"""

import copy
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models.engines.engine import PADDING_GREY, Patch, Sheet, TileBoxes, gpu_share, is_finite, require_finite
from models.engines.gpu import table
from models.engines.gpu.batching import GPU_THREAD, Batcher
from models.engines.gpu.faults import free_memory, is_out_of_memory, raise_if_lost, release_memory
from models.engines.gpu.graphs import Forward, Graphs
from models.engines.gpu.painting import Uploads, paint_into, pinned, upload
from models.engines.gpu.suppression import Suppressor
from models.engines.gpu.table import Tabled
from models.engines.painting import paint
from models.networks.person_network import PersonNetwork
from models.weights import ModelError

# A generous guess at a mid-sized YOLO's activations, with their copy in a graph. Running out of memory corrects it.
BYTES_A_PIXEL = 800
MOST_BATCH_PIXELS = 8_000_000
MOST_UPLOADED = 1 / 32  # Of the free memory, for one picture. Shrinking it takes four times as much again.
REQUESTS_AHEAD = 2
LEAST_ROWS = 2048
# Apple's GPU keeps a graph for each shape for ever, so there sides are padded to few lengths.
APPLE_SIDE_STEP = 128


class Setting(NamedTuple):
    """Which of the faster ways are used. With `paints`, the card also enlarges, cuts, packs and suppresses."""

    name: str
    half: bool = False
    paints: bool = False
    graphs: bool = False


class _Kind(NamedTuple):
    size_wh: tuple[int, int]
    floor: float
    paints: bool


_Item = tuple[Sheet, Uploads]


class GpuEngine(Batcher[_Kind, _Item, TileBoxes]):
    """Runs up to `batch_pixels` at once, which is halved whenever the card runs out of memory.

    Raises ModelError for scores that are not finite, and GpuLost. `network` is left as it is, in FP32.
    """

    def __init__(self, network: PersonNetwork, device: str, setting: Setting) -> None:
        super().__init__()
        self.name, self.tile_side, self.gives_hints = setting.name, network.tile_side, network.gives_hints
        self._network, self._device, self._setting = network, device, setting
        self.side_step = APPLE_SIDE_STEP if device == "mps" else 1
        self.tabled = self._on_device(torch.float16 if setting.half else torch.float32)
        self._forward: Forward = Graphs(self.tabled) if setting.graphs and network.is_recordable else self.tabled
        self.is_checked = False  # Until it is, nothing is made up for.
        self.compiled: dict[tuple[int, ...], Forward] = {}  # By the batch's shape.
        self._suppress = Suppressor(device) if setting.paints else None
        free = free_memory(device)
        self.batch_pixels = max(1, min(free // BYTES_A_PIXEL, MOST_BATCH_PIXELS))
        self._most_uploaded = free * MOST_UPLOADED * setting.paints
        self._share_listed: defaultdict[float, float] = defaultdict(lambda: 1 / 32)  # Of the cells, by floor.

    def run(self, tiles: Iterable[NDArray[np.uint8]], floor: float) -> Iterator[TileBoxes]:
        sized = ((tile, (tile.shape[1], tile.shape[0])) for tile in tiles)
        return self._run((Sheet(size, [Patch(tile, (0, 0, *size), size)]) for tile, size in sized), floor, None)

    def run_sheets(self, sheets: Iterable[Sheet], floor: float) -> Iterator[TileBoxes]:
        share = gpu_share()
        share.suppress = self._suppress
        return self._run(sheets, floor, share.uploads)

    def _run(self, sheets: Iterable[Sheet], floor: float, uploads: Uploads | None) -> Iterator[TileBoxes]:
        def kind_of(sheet: Sheet) -> _Kind:
            width, height = (side + -side % self.side_step for side in sheet.size_wh)
            fits = all(patch.rgb.nbytes < self._most_uploaded for patch in sheet.patches)
            return _Kind((width, height), floor, uploads is not None and fits)

        ahead: deque[Future[list[TileBoxes]]] = deque()
        for kind, alike in groupby(sheets, kind_of):
            while items := [(sheet, {} if uploads is None else uploads) for sheet in islice(alike, self.most(kind))]:
                ahead.append(self.submit(kind, items))
                if len(ahead) > REQUESTS_AHEAD:
                    yield from self._result(ahead.popleft())
        while ahead:
            yield from self._result(ahead.popleft())

    def _result(self, request: Future[list[TileBoxes]]) -> Iterator[TileBoxes]:
        if error := request.exception():
            GPU_THREAD.submit(raise_if_lost, error, self._device).result()
        return map(require_finite, request.result())

    def most(self, kind: _Kind) -> int:
        return self.batch_length(kind.size_wh)

    def batch_length(self, size_wh: tuple[int, int]) -> int:
        return 1 << max(1, self.batch_pixels // (size_wh[0] * size_wh[1])).bit_length() - 1

    def launch(self, kind: _Kind, items: list[_Item], in_fp32: bool = False) -> Callable[[], list[TileBoxes]]:
        if len(items) <= self.most(kind):
            try:
                return self._start(kind, items, in_fp32)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback would keep the failed batch's tensors alive.
            self._make_room(kind, items)
        step = self.most(kind)
        parts = (items[start : start + step] for start in range(0, len(items), step))
        found = [boxes for part in parts for boxes in self.launch(kind, part, in_fp32)()]
        return lambda: found

    def _make_room(self, kind: _Kind, items: list[_Item]) -> None:
        if len(items) > 1:
            self.batch_pixels = _padded_length(len(items)) // 2 * kind.size_wh[0] * kind.size_wh[1]
        elif self._most_uploaded:
            self._most_uploaded = 0
            items[0][1].clear()
        else:
            raise ModelError(
                "The graphics card has too little free memory for one tile. "
                "Close other programs that use it, or set TINYSPOT_ENGINE=openvino-int8."
            )
        self.compiled.clear()
        if isinstance(self._forward, Graphs):
            self._forward = Graphs(self.tabled) if len(items) > 1 else self.tabled
        release_memory(self._device)

    @torch.inference_mode()
    def _start(self, kind: _Kind, items: list[_Item], in_fp32: bool) -> Callable[[], list[TileBoxes]]:
        tiles, count, share = self._painted(kind, items), len(items), self._share_listed[kind.floor]
        if self._network.is_dense:
            cells = (self._in_fp32 if in_fp32 else self.compiled.get(tiles.shape, self._forward))(tiles)
            rows = min(len(cells), max(LEAST_ROWS, int(share * len(cells))))
        else:
            cells = (self._in_fp32 if in_fp32 else self.tabled)(tiles, torch.tensor(kind.floor, device=self._device))
            rows = len(cells)
        copied, has_all = table.download(table.shortlist(cells, count, kind.floor, rows)), rows == len(cells)

        def wait() -> list[TileBoxes]:
            listed = copied()
            if not has_all and listed[-1, table.TILE] < count:  # A crowd has filled the list.
                self._share_listed[kind.floor] = max(self._share_listed[kind.floor], 2 * share)
                return self.launch(kind, items, in_fp32)()
            found = table.by_tile(listed, count)
            # FP16 can overflow on a picture unlike those that it was checked on.
            if self.is_checked and self._setting.half and not in_fp32 and not all(map(is_finite, found)):
                return self.launch(kind, items, in_fp32=True)()
            return found

        return wait

    def _painted(self, kind: _Kind, items: list[_Item]) -> Tensor:
        length = _padded_length(len(items)) if self._network.is_dense else len(items)
        shape = length, kind.size_wh[1], kind.size_wh[0], 3
        if kind.paints and self._most_uploaded:
            tiles = torch.full(shape, PADDING_GREY[0], dtype=torch.uint8, device=self._device)
            paint_into(tiles, items)
            return tiles
        staged = pinned(shape, self._device).fill_(PADDING_GREY[0])
        for tile, (sheet, _) in zip(staged.numpy(), items, strict=False):
            tile[: sheet.size_wh[1], : sheet.size_wh[0]] = paint(sheet)
        return upload(staged, self._device)

    @cached_property
    def _in_fp32(self) -> Tabled:
        return self._on_device(torch.float32)

    def _on_device(self, precision: torch.dtype) -> Tabled:
        tabled = Tabled(copy.deepcopy(self._network)).to(self._device, precision).eval()
        return tabled.to(memory_format=torch.channels_last) if self._device == "cuda" else tabled


def _padded_length(count: int) -> int:
    return 1 << (count - 1).bit_length()
