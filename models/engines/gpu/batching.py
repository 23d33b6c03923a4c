"""One thread drives the card. What other threads ask of it meanwhile, for any photo, frame or camera, goes together."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, NamedTuple, TypeVar

Kind = TypeVar("Kind", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")

# For all engines: a CUDA graph cannot be recorded while another thread uses the card.
GPU_THREAD = ThreadPoolExecutor(1, "gpu")


class _Request(NamedTuple, Generic[Kind, Item, Result]):
    kind: Kind
    items: list[Item]
    results: Future[list[Result]]


class Batcher(Generic[Kind, Item, Result]):
    """Joins requests of one kind, up to `most` items. None waits for company: they gather while the card is busy."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: list[_Request[Kind, Item, Result]] = []

    def most(self, kind: Kind) -> int:
        raise NotImplementedError

    def launch(self, kind: Kind, items: list[Item]) -> Callable[[], list[Result]]:
        """Start on a batch. What it returns waits for a result for each item."""
        raise NotImplementedError

    def submit(self, kind: Kind, items: list[Item]) -> Future[list[Result]]:
        request: _Request[Kind, Item, Result] = _Request(kind, items, Future())
        with self._lock:
            self._waiting.append(request)
        GPU_THREAD.submit(self._drain)
        return request.results

    def _drain(self) -> None:
        """The next batch is started before the last is waited for, so the card is never idle between them."""
        running: deque[tuple[list[_Request[Kind, Item, Result]], Callable[[], list[Result]]]] = deque()
        while (requests := self._next_batch()) or running:
            try:
                if requests:
                    items = [item for request in requests for item in request.items]
                    running.append((requests, self.launch(requests[0].kind, items)))
                if len(running) > bool(requests):
                    requests, wait = running.popleft()
                    results = iter(wait())
                    for request in requests:
                        request.results.set_result([next(results) for _ in request.items])
            except Exception as error:  # noqa: BLE001
                for request in requests:
                    request.results.set_exception(error)

    def _next_batch(self) -> list[_Request[Kind, Item, Result]]:
        with self._lock:
            batch, self._waiting, others = self._waiting[:1], [], self._waiting[1:]
            for request in others:
                count = sum(len(each.items) for each in (*batch, request))
                fits = request.kind == batch[0].kind and count <= self.most(request.kind)
                (batch if fits else self._waiting).append(request)
        return batch
