"""`tinyspot watch`."""

import os
import signal
from argparse import Namespace
from datetime import datetime

from base.errors import BadRequest
from cli.progress import prepare_models
from cli.status import DONE
from storage.store import Store
from workflows import model_choice
from workflows.live.feeds.certificates import Certificates
from workflows.live.feeds.stream import following, host_of
from workflows.live.feeds.tunnel import endpoint
from workflows.live.setup import DEFAULT_COLLECTION, Setup
from workflows.live.watcher import watch
from workflows.names import checked_name, printable
from workflows.review.views import JsonObject


def run(options: Namespace) -> int:
    if not (address := (options.url or os.environ.get("TINYSPOT_CAMERA", "")).strip()):
        raise BadRequest("Give the camera's address, or set TINYSPOT_CAMERA.")
    if not 0 <= options.confidence <= 1:
        raise BadRequest("--confidence must be from 0 to 1.")
    host = host_of(address)
    camera, collection = checked_name(options.name or host), checked_name(options.collection or DEFAULT_COLLECTION)
    store, log = Store(), _Log(options.confidence, options.bell)
    certificates = Certificates(store, log.say)
    if options.trust is not None:
        if not (secured := endpoint(address)):
            raise BadRequest("--trust is for an https:// or rtsps:// address.")
        certificates.trust(*secured, options.trust)
    models = prepare_models(model_choice.wanted(store, options.model, collection))
    setup = Setup(camera, collection, models, options.detail)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Watching {camera}. See it on the Live page of: tinyspot serve. Ctrl+C stops.", flush=True)
    with following(address, certificates) as feed:
        watch(store, setup, feed, log.tell)
    return DONE


class _Log:
    """A line for each change."""

    def __init__(self, confidence: float, bell: bool) -> None:
        self._confidence, self._bell = confidence, "\a" if bell else ""
        self._state: str | None = None
        self._told: set[int] = set()
        self._trimmed = False

    def tell(self, status: JsonObject) -> None:
        working = "Analysing {} x {} with {}".format(*status["size"], status["model"]) if "size" in status else None
        if (state := f"ALARM: {status['alarm']}" if status["alarm"] else working) and state != self._state:
            self.say(state, urgent=bool(status["alarm"]))
        self._state = state
        entries = [entry for entry in status["entries"] if entry["score"] >= self._confidence]
        for entry in entries:
            if entry["serial"] not in self._told:
                self.say(f"ALERT: someone entered {entry['zone']} ({entry['score']:.2f})", urgent=True)
        self._told = {entry["serial"] for entry in entries}
        if status.get("trimmed") and not self._trimmed:
            self._trimmed = True
            self.say("The size cap is reached, so old unjudged pictures go. Their events stay. See TINYSPOT_LIVE_GB.")

    def say(self, line: str, urgent: bool = False) -> None:
        print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {printable(line)}{self._bell * urgent}", flush=True)
