"""Describe what the people on cards wear, from their crops. It is done when first asked for, and then stored."""

import io
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from cachetools import TTLCache
from PIL import Image

from detector import clothing
from detector.boxes import Floats
from detector.crops import context_window
from storage.errors import NotFound
from storage.queries.boxes import browse
from storage.queries.boxes import clothing as stored
from storage.queries.filters import Filter
from storage.schema import corners_of
from storage.schema.rows import FootageBoxRow
from storage.store import Store
from workflows.footage import pictures

MOST_SAMPLES = 50
LONGEST_SPAN_S = 2.0  # That one crop stands for.
LOOKED_AT = 500  # Its first boxes. A track can be a day long.
PATIENCE_S = 0.3  # How long a page waits, before it shows what there is and asks again.
MOST_CARDS = 50_000
CARDS_AT_ONCE = 100

# Boxes whose footage is away are tried again later.
_unreadable: TTLCache[tuple[str, int], None] = TTLCache(10**6, ttl=600)


class Searched(NamedTuple):
    """The cards that a filter has apart from its colours, and how many of them are still to be described."""

    box_ids: list[int]
    left: int


def of_track(store: Store, track: int) -> Floats | None:
    """From the crops that are in the cache, if any is."""
    with store.db.read() as db:
        along = stored.boxes_along(db, track, LOOKED_AT)
    cached = [(box, jpeg) for box, jpeg in zip(along, _cached(store, along), strict=True) if jpeg]
    if not (sample := cached[:: len(cached) // MOST_SAMPLES + 1]):
        return None
    # A faint box often shows only a part, and the crops of a card's loop come in bursts.
    times_s = [box.time_s or 0 for box, _ in sample]
    spans_s = np.abs(np.gradient(times_s)).clip(0.01, LONGEST_SPAN_S) if len(sample) > 1 else 1
    weights = np.square([box.score + 0.01 for box, _ in sample]) * spans_s
    return np.average([_described(*each) for each in sample], axis=0, weights=weights)


def of_box(store: Store, box: FootageBoxRow, jpeg: bytes | None = None) -> Floats:
    """Of its whole track, if it has one. Raises NotFound if the footage is away."""
    if box.track and (description := of_track(store, box.track)) is not None:
        return description
    return _described(box, jpeg or _cached(store, [box])[0] or pictures.crop(store, box.frame_id, _window(box)))


def describe(store: Store, wanted: Filter, report: Callable[[float, str], None] | None = None) -> Searched:
    """The cards of a filter, highest-scoring first: all with a `report`, and else as many as a page can wait for."""
    deadline = np.inf if report else time.monotonic() + PATIENCE_S
    with store.db.read() as db:
        cards = replace(wanted, upper=None, lower=None, leads=True)
        box_ids = browse.box_ids(db, cards, "confidence", 2**62 if report else MOST_CARDS)
        known = stored.described(db, box_ids)
    due = [key for key in box_ids if key not in known and (store.id, key) not in _unreadable]
    done = 0
    while done < len(due) and (not done or time.monotonic() < deadline):
        if report:
            report(done / len(due), "Reading clothing")
        done += _describe_some(store, due[done : done + CARDS_AT_ONCE], deadline)
    return Searched(box_ids, len(due) - done)


def _describe_some(store: Store, box_ids: Sequence[int], deadline: float) -> int:
    """Returns how many of them, from the first, there was time for."""
    with store.db.read() as db:
        boxes = browse.boxes_by_id(db, box_ids)
    rows, count = [], len(box_ids)
    for box, jpeg in zip(boxes, _cached(store, boxes), strict=True):
        _unreadable[store.id, box.id] = None
        with suppress(NotFound):
            upper, lower = clothing.colours(description := of_box(store, box, jpeg))
            colours = {"upper_colour": upper, "lower_colour": lower, "description": _packed(description)}
            rows.append({"box_id": box.id, "track": box.track, **colours})
            _unreadable.pop((store.id, box.id), None)
        if time.monotonic() > deadline:
            count = box_ids.index(box.id) + 1
            break
    with store.db.write() as db:
        stored.add(db, rows)
    return count


def _packed(description: Floats) -> bytes:
    return np.rint(255 * np.sqrt(description)).astype(np.uint8).tobytes()


def unpacked(descriptions: Sequence[bytes]) -> Floats:
    return (np.frombuffer(b"".join(descriptions), np.uint8).reshape(-1, clothing.LENGTH) / np.float32(255)) ** 2


def _window(box: FootageBoxRow) -> pictures.Window:
    return context_window(corners_of(box), (box.width, box.height))


def _cached(store: Store, boxes: Sequence[FootageBoxRow]) -> list[bytes | None]:
    keys = [pictures.crop_key(box.frame_id, _window(box)) for box in boxes]
    return list(map(store.cache.get(keys).get, keys))


def _described(box: FootageBoxRow, jpeg: bytes) -> Floats:
    (left, top, right, _), rgb = _window(box), np.asarray(Image.open(io.BytesIO(jpeg)))
    xyxy = np.subtract(corners_of(box), (left, top) * 2) * rgb.shape[1] / (right - left)
    return clothing.describe(rgb, xyxy).ravel()
