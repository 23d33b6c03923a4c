"""The pixels that a browser shows. They come from the decoder that fed the network."""

import base64
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress

from cachetools import LRUCache

from detector import crops
from detector.crops import Pixels
from storage.errors import NotFound
from storage.queries import sources
from storage.queries.video import recordings
from storage.store import Store
from workflows.footage import pixels

THUMBNAIL_PX = 480
SWEEP_S = 10.0

Window = tuple[int, int, int, int]

# The crops that pages have wanted and not found, by store and frame. Their requests are about to come.
_missing: LRUCache[tuple[str, int], set[Window]] = LRUCache(5000)
_swept: LRUCache[tuple[str, str], bytes] = LRUCache(1000)  # Cut for them, and kept until they do.
_noting, _sweeping = threading.Lock(), threading.Lock()


def crop_key(frame_id: int, window: Window) -> str:
    return f"crop/{frame_id}/{','.join(map(str, window))}"


def _thumbnail_key(frame_id: int) -> str:
    return f"thumbnail/{frame_id}"


def crop_entries(frame_id: int, rgb: Pixels, boxes: Iterable[Sequence[float]]) -> dict[str, bytes]:
    """Cache entries for a frame, cut while it is decoded anyway: a page of crops may span forty photos."""
    return _cut(frame_id, rgb, {crops.context_window(xyxy, (rgb.shape[1], rgb.shape[0])) for xyxy in boxes})


def _cut(frame_id: int, rgb: Pixels, windows: Iterable[Window]) -> dict[str, bytes]:
    return {crop_key(frame_id, window): crops.crop_jpeg(rgb, window) for window in windows}


def thumbnail_of(rgb: Pixels) -> bytes:
    return crops.jpeg(crops.shrunk(rgb, THUMBNAIL_PX))


def previews(frame_id: int, rgb: Pixels, boxes: Iterable[Sequence[float]]) -> dict[str, bytes]:
    """A photo's crops and its thumbnail."""
    return crop_entries(frame_id, rgb, boxes) | {_thumbnail_key(frame_id): thumbnail_of(rgb)}


def data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def cached_crops(store: Store, wanted: Sequence[tuple[int, Window]]) -> list[str | None]:
    """A data URL for each (frame id, window), or None where `crop` must make it."""
    keys = [crop_key(*each) for each in wanted]
    found = store.cache.get(keys)
    with _noting:
        for (frame_id, window), key in zip(wanted, keys, strict=True):
            if key not in found:
                _missing.setdefault((store.id, frame_id), set()).add(window)
    return [data_url(found[key]) if key in found else None for key in keys]


def _pixels(store: Store, frame_id: int) -> Pixels:
    return pixels.of_frame(store, frame_id, again_soon=True)


def _visible(part: Pixels) -> Pixels:
    if not part.size:
        raise NotFound("That is outside the photo.")
    return part


def crop(store: Store, frame_id: int, window: Window) -> bytes:
    """Of a video, what pages lack in the seconds around it is cut too: a seek costs as much as many frames."""
    with store.db.read() as db:
        frame = sources.frame(db, frame_id)
    key = crop_key(frame_id, window)
    if frame.time_s is None:
        return _sweep(store, [frame_id], frame_id, window)[key]
    with _sweeping:
        if jpeg := _swept.pop((store.id, key), None) or store.cache.get([key]).get(key):
            return jpeg
        with store.db.read() as db:
            near = recordings.frames_between(db, frame.source_id, frame.time_s - SWEEP_S, frame.time_s + SWEEP_S)
        made = _sweep(store, [each.id for each in near], frame_id, window)
        _swept.update({(store.id, other): jpeg for other, jpeg in made.items() if other != key})
    return made[key]


def _sweep(store: Store, frame_ids: Sequence[int], asked_id: int, window: Window) -> dict[str, bytes]:
    """Cut and cache the crop that is asked for, and those that pages lack of these frames."""
    with _noting:
        wanted = {each: _missing.pop((store.id, each), set()) for each in frame_ids}
    made: dict[int, dict[str, bytes]] = {}
    for each, windows in wanted.items():
        if each == asked_id:
            rgb = _pixels(store, each)
            _visible(rgb[window[1] : window[3], window[0] : window[2]])
            made[each] = _cut(each, rgb, windows | {window})
        elif windows:
            with suppress(NotFound):
                made[each] = _cut(each, pixels.of_frame(store, each), windows)
    store.cache.put_all(made)
    return {key: jpeg for entries in made.values() for key, jpeg in entries.items()}


def thumbnail(store: Store, frame_id: int) -> bytes:
    key = _thumbnail_key(frame_id)
    if not (found := store.cache.get([key])):
        found = previews(frame_id, _pixels(store, frame_id), [])
        store.cache.put(frame_id, found)
    return found[key]


def tile(store: Store, frame_id: int, level: int, column: int, row: int) -> tuple[bytes, str]:
    return tile_of(_pixels(store, frame_id), level, column, row)


def tile_of(rgb: Pixels, level: int, column: int, row: int) -> tuple[bytes, str]:
    """The tile and its media type. Full resolution is lossless."""
    part = _visible(crops.tile(rgb, level, column, row))
    return (crops.jpeg(part), "image/jpeg") if level else (crops.png(part), "image/png")
