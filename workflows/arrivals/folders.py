"""Tell when the files in some folders have arrived whole. It polls, since network shares and cards send no events."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from workflows.arrivals.whole import being_written, ends_properly
from workflows.footage.inputs import VIDEO_SUFFIXES, gather

# How long a file must stay unchanged: if it ends as its format should, and otherwise.
SHORT_WAIT_S, LONG_WAIT_S = 3, 30

Version = tuple[int, ...]


class Arrival(NamedTuple):
    name: str
    path: Path
    version: Version


def version_of(path: Path) -> Version:
    """Its size and time, and those of a video's telemetry, which may come later. Empty if it is gone."""
    version: Version = ()
    beside = (path.with_suffix(suffix) for suffix in (".SRT", ".srt") if path.suffix.lower() in VIDEO_SUFFIXES)
    with suppress(OSError):
        for file in (path, *filter(Path.is_file, beside)):
            version += (status := file.stat()).st_size, status.st_mtime_ns
    return version


@dataclass
class _Seen:
    version: Version
    since: float
    is_taken: bool = False


class Folders:
    """A folder may go and come back, as a card does. `is_added` tells the files that need no second look."""

    def __init__(
        self,
        paths: Sequence[Path],
        data_folder: Path,
        is_added: Callable[[Arrival], bool],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._paths, self._data_folder, self._is_added, self._clock = paths, data_folder, is_added, clock
        self._seen: dict[Path, _Seen] = {}
        self._refused: set[tuple[str, str]] = set()
        self.skipped_note: str | None = None

    def look(self) -> tuple[list[Arrival], list[tuple[str, str]]]:
        """The files that have become whole, and the (name, cause) of those that cannot be taken. Each comes once."""
        inputs = gather([path for path in self._paths if path.is_dir()], self._data_folder)
        before, self._seen, still = self._seen, {}, []
        for name, path in inputs.files:
            arrival, seen = Arrival(name, path, version_of(path)), before.get(path)
            if not seen or seen.version != arrival.version:
                seen = _Seen(arrival.version, self._clock(), self._is_added(arrival))
            self._seen[path] = seen
            waited_s = 0 if seen.is_taken else self._clock() - seen.since
            if waited_s >= LONG_WAIT_S or (waited_s >= SHORT_WAIT_S and ends_properly(path)):
                still.append(arrival)
        open_now = being_written([arrival.path for arrival in still])
        whole = [arrival for arrival in still if arrival.path not in open_now]
        for arrival in whole:
            self._seen[arrival.path].is_taken = True
        refused = [each for each in inputs.refused if each not in self._refused]
        self._refused, self.skipped_note = set(inputs.refused), inputs.skipped_note()
        return whole, refused
