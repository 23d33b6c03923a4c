"""Several cameras in one process, where their frames share a graphics card's batches."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from storage.store import Store
from workflows.live.feeds.feed import LatestFrameFeed
from workflows.live.setup import Setup
from workflows.live.watcher import watch
from workflows.review.views import JsonObject

Camera = tuple[Setup, LatestFrameFeed, Callable[[JsonObject], None]]


def watch_together(store: Store, cameras: Sequence[Camera]) -> None:
    """When one ends, all do, so that no camera goes unwatched in silence. The first is on this thread, for Ctrl+C."""

    def watch_one(camera: Camera) -> None:
        try:
            watch(store, *camera)
        finally:
            for _, feed, _ in cameras:
                feed.end()

    with ThreadPoolExecutor(len(cameras), "watcher") as pool:
        others = pool.map(watch_one, cameras[1:])
        watch_one(cameras[0])
        list(others)
