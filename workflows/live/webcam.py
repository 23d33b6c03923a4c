"""Hand a browser's frames to a process of their own, so that the web process never loads a network."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress

import av

from storage.store import Store
from workflows.live.feeds.feed import FeedEnded, LatestFrameFeed
from workflows.live.setup import Setup
from workflows.worker.supervisor import CODE_FOLDER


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
        path = os.pathsep.join(filter(None, [str(CODE_FOLDER), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PYTHONPATH": path, "TINYSPOT_DATA": str(self._store.folder)}
        command = [sys.executable, "-P", "-m", "workflows.live.webcam_process"]
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as child,
            suppress(FeedEnded),
        ):
            assert child.stdin and child.stdout
            message: object = setup
            while True:
                pickle.dump(message, child.stdin, pickle.HIGHEST_PROTOCOL)
                child.stdin.flush()
                if not (asked := child.stdout.read(1)):
                    return
                message = feed.take(asked[0] / 10)
