"""`tinyspot watch`."""

import signal
from argparse import Namespace
from contextlib import ExitStack
from datetime import datetime

from base.errors import BadRequest
from cli.progress import prepare_models, report_gpu_notice
from cli.status import DONE
from storage.store import Store
from workflows import model_choice
from workflows.live.feeds.certificates import Certificates
from workflows.live.feeds.stream import following, host_of
from workflows.live.feeds.tunnel import endpoint
from workflows.live.news import News
from workflows.live.setup import DEFAULT_COLLECTION, Setup
from workflows.live.together import watch_together
from workflows.names import checked_name, printable
from workflows.review.views import JsonObject


def run(options: Namespace) -> int:
    if not (addresses := [address.strip() for address in options.urls if address.strip()]):
        raise BadRequest("Give the camera's address, or set TINYSPOT_CAMERA.")
    if not 0 <= options.confidence <= 1:
        raise BadRequest("--confidence must be from 0 to 1.")
    hosts = list(map(host_of, addresses))
    cameras = list(map(checked_name, options.name if any(options.name) else hosts))
    if not len(addresses) == len(cameras) == len(set(cameras)):
        raise BadRequest("Give each address a --name of its own, in the same order.")
    store, collection = Store(), checked_name(options.collection or DEFAULT_COLLECTION)
    logs = [_Log(options.confidence, options.bell, f"{camera}: " * (len(cameras) > 1)) for camera in cameras]
    if options.trust is not None:
        if len(addresses) > 1 or not (secured := endpoint(addresses[0])):
            raise BadRequest("--trust is for an https:// or rtsps:// address, and one at a time.")
        Certificates(store).trust(*secured, options.trust)
    models = prepare_models(model_choice.wanted(store, options.model, collection))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Watching {', '.join(cameras)}. See it on the Live page of: tinyspot serve. Ctrl+C stops.", flush=True)
    with ExitStack() as stack:
        watched, alerts = [], (options.confidence, tuple(options.notify), options.notify_picture, bool(options.model))
        for address, camera, log in zip(addresses, cameras, logs, strict=True):
            feed = stack.enter_context(following(address, Certificates(store, log.say)))
            watched.append((Setup(camera, collection, models, options.detail, *alerts), feed, log.tell))
        watch_together(store, watched)
    return DONE


class _Log:
    """A line for each change."""

    def __init__(self, confidence: float, bell: bool, prefix: str = "") -> None:
        self._prefix = prefix
        self._news, self._bell = News(confidence), "\a" if bell else ""
        self._unsent: str | None = None
        self._trimmed = False

    def tell(self, status: JsonObject) -> None:
        for item in self._news.since_last(status):
            self.say(item.text, urgent=item.kind != "working")
            if item.kind == "working":
                report_gpu_notice()
        if status["unsent"] != self._unsent:
            self._unsent = status["unsent"]
            self.say(f"{self._unsent or 'Alerts reach every address again'}.")
        if status.get("trimmed") and not self._trimmed:
            self._trimmed = True
            self.say("The size cap is reached, so old unjudged pictures go. Their events stay. See TINYSPOT_LIVE_GB.")

    def say(self, line: str, urgent: bool = False) -> None:
        print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {printable(self._prefix + line)}{self._bell * urgent}", flush=True)
