"""CUDA graphs: a network's hundreds of kernels are recorded for a shape, and then launched by one call."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

from base.logs import log

Forward = Callable[[Tensor], Tensor]
MOST_GRAPHS = 24
USES_BEFORE_RECORDING = 2  # Recording takes as long as several runs, and a photo's shape may never come again.


class Graphs:
    """Call it as `forward`. Its result holds only until the next call, as the graphs share their memory."""

    def __init__(self, forward: Forward) -> None:
        self._forward, self._most = forward, MOST_GRAPHS
        self._uses: Counter[torch.Size] = Counter()
        self._replays: dict[torch.Size, Forward] = {}
        self._recorder = Recorder()

    def __call__(self, tiles: Tensor) -> Tensor:
        if replay := self._replays.get(tiles.shape):
            return replay(tiles)
        plain = self._forward(tiles)
        self._uses[tiles.shape] += 1
        if self._uses[tiles.shape] >= USES_BEFORE_RECORDING and len(self._replays) < self._most:
            try:
                replay = self._recorder.record(self._forward, torch.zeros_like(tiles))
                torch.testing.assert_close(replay(tiles), plain, rtol=0.05, atol=0.05, equal_nan=True)
                self._replays[tiles.shape] = replay
            except (RuntimeError, AssertionError) as error:
                log.warning("No more CUDA graphs are recorded: %s", error)
                self._most = 0
        return plain


class Recorder:
    def __init__(self) -> None:
        self._stream, self._pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def record(self, forward: Forward, given: Tensor) -> Forward:
        graph = torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        # This also restores the stream after a failed recording, which `torch.cuda.graph` does not.
        with torch.cuda.stream(self._stream):
            forward(given)  # cuBLAS and cuDNN set a stream up at its first use, which cannot be recorded.
            with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
                result = forward(given)

        def replay(tiles: Tensor) -> Tensor:
            given.copy_(tiles)
            graph.replay()
            return result

        return replay
