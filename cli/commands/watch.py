"""`tinyspot watch`."""

import os
import signal
from argparse import Namespace
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from base.errors import BadRequest
from cli.commands import watch_folder
from cli.json_output import JsonOutput
from cli.progress import prepare_models, report_gpu_notice
from cli.status import DONE
from detector.detail import NATIVE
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

ALERT_CONFIDENCE = 0.25


def run(options: Namespace) -> int:
    if not (addresses := [address.strip() for address in options.urls if address.strip()]):
        raise BadRequest("Give the camera's address, or set TINYSPOT_CAMERA. Or name a folder.")
    if options.confidence is not None and not 0 <= options.confidence <= 1:
        raise BadRequest("--confidence must be from 0 to 1.")
    if all(map(os.path.isdir, options.urls)):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):  # As with cameras, that is how it ends.
            watch_folder.watch(options, list(map(Path, options.urls)))
        return DONE
    if any("://" not in address for address in addresses):
        # It is not repeated, since an address that lacks its start may hold a password.
        raise BadRequest(
            "Name either folders that exist, or cameras."
            " A camera's address starts with rtsp://, rtsps://, http:// or https://, and then its host."
        )
    return _watch_cameras(options, addresses)


def _watch_cameras(options: Namespace, addresses: list[str]) -> int:
    if options.link or options.rate is not None:
        raise BadRequest("--rate and --link are for folders, not cameras.")
    confidence = ALERT_CONFIDENCE if options.confidence is None else options.confidence
    hosts = list(map(host_of, addresses))
    cameras = list(map(checked_name, options.name if any(options.name) else hosts))
    if not len(addresses) == len(cameras) == len(set(cameras)):
        raise BadRequest("Give each address a --name of its own, in the same order.")
    store, collection = Store(), checked_name(options.collection or DEFAULT_COLLECTION)
    logs = [_Log(camera, confidence, options.bell, options.output, len(cameras) > 1) for camera in cameras]
    if options.trust is not None:
        if len(addresses) > 1 or not (secured := endpoint(addresses[0])):
            raise BadRequest("--trust is for an https:// or rtsps:// address, and one at a time.")
        Certificates(store).trust(*secured, options.trust)
    models = prepare_models(model_choice.wanted(store, options.model, collection))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Watching {', '.join(cameras)}. See it on the Live page of: tinyspot serve. Ctrl+C stops.", flush=True)
    with ExitStack() as stack:
        watched, alerts = [], (confidence, tuple(options.notify), options.notify_picture, bool(options.model))
        for address, camera, log in zip(addresses, cameras, logs, strict=True):
            feed = stack.enter_context(following(address, Certificates(store, log.say)))
            watched.append((Setup(camera, collection, models, options.detail or NATIVE, *alerts), feed, log.tell))
        watch_together(store, watched)
    return DONE


class _Log:
    """A line for each change."""

    def __init__(self, camera: str, confidence: float, bell: bool, output: JsonOutput, is_named: bool) -> None:
        self._camera, self._output, self._prefix = camera, output, f"{camera}: " * is_named
        self._news, self._bell = News(confidence), "\a" if bell else ""
        self._unsent: str | None = None
        self._trimmed = False

    def tell(self, status: JsonObject) -> None:
        for item in self._news.since_last(status):
            self.say(item.text, item.kind)
            if item.kind == "working":
                report_gpu_notice()
        if status["unsent"] != self._unsent:
            self._unsent = status["unsent"]
            self.say(f"{self._unsent or 'Alerts reach every address again'}.")
        if status.get("trimmed") and not self._trimmed:
            self._trimmed = True
            self.say("Storage is at its limit, so old unjudged pictures go. Their events stay. See TINYSPOT_LIVE_GB.")

    def say(self, line: str, kind: str = "note") -> None:
        now, urgent = datetime.now().astimezone(), kind not in ("note", "working")
        self._output.add_line(time=now, camera=self._camera, kind=kind, text=printable(line))
        print(f"{now:%Y-%m-%d %H:%M:%S} {printable(self._prefix + line)}{self._bell * urgent}", flush=True)
