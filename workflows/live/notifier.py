"""Send a camera's alerts and alarms through Apprise. An address holds passwords, so it is known only by its number."""

import logging
import os
import threading
import time
from collections import deque
from datetime import datetime
from typing import Any, NamedTuple, Self

from base import logs
from base.errors import BadRequest
from workflows.live.news import Item, News
from workflows.live.setup import Setup
from workflows.names import printable
from workflows.review.views import JsonObject

ADDRESSES, PICTURE = "TINYSPOT_NOTIFY", "TINYSPOT_NOTIFY_PICTURE"
RETRY_S, LONGEST_RETRY_S = 2.0, 60.0
SLOW_S = 30.0
LAST_WORDS_S = 5.0
MOST_WAITING, MOST_LINES = 1000, 20
# Apprise's types, the gravest first.
_TYPES = {"down": "failure", "alarm": "failure", "alert": "warning", "working": "success"}


class _Line(NamedTuple):
    kind: str
    text: str


class Notifier:
    """No call waits for a receiver, until watching ends. With no address it does nothing."""

    def __init__(self, setup: Setup) -> None:
        self._camera, self._news, self._alarmed = printable(setup.camera), News(setup.confidence), False
        self._attaches = setup.attach_picture or os.environ.get(PICTURE, "").lower() in ("1", "true", "yes", "on")
        addresses = setup.addresses or os.environ.get(ADDRESSES, "").split()
        services = [_service(number, address) for number, address in enumerate(addresses, 1)]
        self._receivers = [_Receiver(service, f"tinyspot: {self._camera}") for service in services]

    @property
    def trouble(self) -> str | None:
        failing = [str(number) for number, each in enumerate(self._receivers, 1) if each.is_failing]
        return f"Alerts are not reaching address {' and '.join(failing)}. They are tried again" if failing else None

    def tell(self, status: JsonObject, jpeg: bytes | None) -> None:
        for item in self._news.since_last(status):
            if item.kind in ("alert", "down"):
                self._send(item, jpeg if self._attaches else None)
                continue
            if item.kind == "alarm" or self._alarmed:
                self._send(item if item.kind == "alarm" else Item("working", "The camera is being watched again"))
            self._alarmed = item.kind == "alarm"

    def _send(self, item: Item, jpeg: bytes | None = None) -> None:
        line = _Line(item.kind, f"{datetime.now():%Y-%m-%d %H:%M:%S} {self._camera}: {printable(item.text)}")
        for receiver in self._receivers:
            receiver.put(line, jpeg)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Whoever relies on the alerts must hear that there will be no more."""
        self._send(Item("alarm", "Watching has stopped"))
        deadline = time.monotonic() + LAST_WORDS_S
        for receiver in self._receivers:
            receiver.finish()
        for receiver in self._receivers:
            receiver.join(max(deadline - time.monotonic(), 0))


def _service(number: int, address: str) -> Any:
    logs.hide(address)
    # Its messages quote addresses, and so do those of the library under it.
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).propagate = False
        logging.getLogger(name).addHandler(logging.NullHandler())
    from apprise import Apprise  # Imported here: it takes a second, and most cameras have no address.

    try:
        if (service := Apprise()).add(address):
            return service
    except (ValueError, TypeError):
        pass
    raise BadRequest(f"Notification address {number} is not one that Apprise knows. It looks like ntfy://host/topic.")


class _Receiver(threading.Thread):
    """Each has a thread, so one that hangs holds up no other. What gathers meanwhile goes as one message."""

    def __init__(self, service: Any, title: str) -> None:
        super().__init__(name="notifier", daemon=True)
        self._service, self._title, self._changed = service, title, threading.Condition()
        self._waiting: deque[_Line] = deque(maxlen=MOST_WAITING)
        self._jpeg: bytes | None = None
        self._sending_since: float | None = None
        self._failed = self._finishing = False
        self.start()

    @property
    def is_failing(self) -> bool:
        since = self._sending_since
        return self._failed or (since is not None and time.monotonic() - since > SLOW_S)

    def put(self, line: _Line, jpeg: bytes | None) -> None:
        with self._changed:
            self._waiting.append(line)
            self._jpeg = jpeg or self._jpeg
            self._changed.notify()

    def finish(self) -> None:
        with self._changed:
            self._finishing = True
            self._changed.notify()

    def run(self) -> None:
        retry_s = RETRY_S
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._finishing)
                lines, jpeg, is_last = list(self._waiting), self._jpeg, self._finishing
                self._waiting.clear()
                self._jpeg = None
            self._failed = bool(lines) and not self._deliver(lines, jpeg)
            if is_last:
                return
            if self._failed:
                with self._changed:
                    self._waiting, self._jpeg = deque([*lines, *self._waiting], MOST_WAITING), self._jpeg or jpeg
                    self._changed.wait_for(lambda: self._finishing, retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S) if self._failed else RETRY_S

    def _deliver(self, lines: list[_Line], jpeg: bytes | None) -> bool:
        from apprise.attachment.memory import AttachMemory

        gravity = list(_TYPES).index
        # Of too many, someone down is told first, and then the newest.
        told = sorted(sorted(range(len(lines)), key=lambda row: (lines[row].kind == "down", row))[-MOST_LINES:])
        body = [lines[row].text for row in told] + [f"and {len(lines) - len(told)} more"] * (len(lines) > len(told))
        kind = _TYPES[min((line.kind for line in lines), key=gravity)]
        picture = jpeg and AttachMemory(content=jpeg, name="alert.jpg", mimetype="image/jpeg")
        self._sending_since = time.monotonic()
        try:
            return bool(self._service.notify("\n".join(body), self._title, kind, "text", attach=picture))
        except Exception:  # noqa: BLE001  (Any plugin's error may quote the address.)
            return False
        finally:
            self._sending_since = None
