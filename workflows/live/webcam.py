"""Hand a browser's frames to a process of their own, so that the web process never loads a network."""

import pickle
import threading
from contextlib import suppress

import av

from storage.store import Store
from workflows.live.feeds.feed import FeedEnded, LatestFrameFeed
from workflows.live.setup import Setup
from workflows.tasks import child

# Once the web process has gone, to store what was seen last.
GRACE_S = 30


class Webcam:
    """The first frame starts the process, with `setup` as it then is, and `stop` ends it. Neither call waits."""

    def __init__(self, store: Store, setup: Setup) -> None:
        self._store, self.setup = store, setup
        self._feed: LatestFrameFeed | None = None

    def receive(self, frame: av.VideoFrame) -> None:
        if (feed := self._feed) is None:
            feed = self._feed = LatestFrameFeed()
            threading.Thread(target=self._serve, args=(feed, self.setup), name="webcam", daemon=True).start()
        feed.put(frame)

    def stop(self) -> None:
        feed, self._feed = self._feed, None
        if feed:
            feed.end()

    def _serve(self, feed: LatestFrameFeed, setup: Setup) -> None:
        """The process asks for each picture, so none waits in the pipe. It sends the tenths of a second to wait."""
        with (
            suppress(BrokenPipeError),
            child.start(self._store, "webcam", "workflows.live.webcam_process", piped=True, grace_s=GRACE_S) as process,
            suppress(FeedEnded),
        ):
            assert process.stdin and process.stdout
            message: object = setup
            while True:
                pickle.dump(message, process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.flush()
                if not (asked := process.stdout.read(1)):
                    return
                message = feed.take(asked[0] / 10)
