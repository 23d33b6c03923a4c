"""Status files: a process that watches a camera writes what it sees into a folder of its own, for any page to read.

The browser knows the folder's name as `board`.
"""

import json
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

from base import files
from storage.store import Store
from workflows.review.views import JsonObject

VIEWED_S = 3.0
SILENT_S = 20.0
STARTING_S = 600.0  # Building an engine takes a minute or two.
SILENT = "Nothing is watching this camera any more"


def _folders(store: Store) -> list[Path]:
    return sorted((store.folder / "live").glob("*/"))


def _read(path: Path) -> JsonObject | None:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return None


class StatusWriter:
    """A status that is not removed stays as an alarm."""

    def __init__(self, store: Store, camera: str) -> None:
        for status in statuses(store):
            if status["camera"] == camera and status["ended"]:
                dismiss(store, status["board"])
        self._folder = store.folder / "live" / uuid.uuid4().hex
        self._status: JsonObject = {
            "camera": camera,
            "since": time.time(),
            "alarm": None,
            "ended": False,
            "entries": [],
        }
        self.post(starting="Loading the model")

    def post(self, **changes: object) -> None:
        self._status |= changes
        self._write("status", self._status | {"at": time.time()})

    @property
    def is_viewed(self) -> bool:
        with suppress(OSError):
            return time.time() - (self._folder / "viewed").stat().st_mtime < VIEWED_S
        return False

    def show(self, view: JsonObject | None) -> None:
        if view is None:
            with suppress(OSError):
                (self._folder / "view").unlink()
        else:
            self._write("view", view)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write(self, name: str, content: JsonObject) -> None:
        # If writing keeps failing, as on a full disk, the silence raises the alarm.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
        files.write_progress(self._folder / name, json.dumps(content))


def statuses(store: Store) -> list[JsonObject]:
    found = []
    for folder in _folders(store):
        if status := _read(folder / "status"):
            if not status["ended"] and time.time() - status["at"] > (STARTING_S if status["starting"] else SILENT_S):
                status |= {"alarm": SILENT, "alarmSince": status["at"], "ended": True}
            found.append(status | {"board": folder.name})
    return sorted(found, key=lambda status: status["since"])


def next_view(store: Store, folder_name: str, after: float, wait_s: float) -> JsonObject | None:
    """A camera's latest analysed picture, as soon as there is one that was written later than `after`."""
    folder, deadline = store.folder / "live" / folder_name, time.monotonic() + wait_s
    with suppress(OSError):
        (folder / "viewed").touch()
    while time.monotonic() < deadline:
        with suppress(OSError):
            written = (folder / "view").stat().st_mtime
            if written != after and (view := _read(folder / "view")):
                return view | {"written": written}
        time.sleep(0.015)
    return None


def dismiss(store: Store, folder_name: str) -> None:
    shutil.rmtree(store.folder / "live" / folder_name, ignore_errors=True)
