"""Match photos with their neighbours, and store the cameras that the matches correct.

Each step takes a bounded number of photos and their surroundings, so the time grows with the number of photos.
"""

import io
from collections.abc import Collection, Iterable
from dataclasses import asdict, replace
from datetime import datetime, timedelta

import numpy as np
from cachetools import LRUCache
from PIL import Image

from base.logs import log
from detector.boxes import Floats
from detector.crops import Pixels
from detector.ground.camera import Camera, metres_a_degree
from detector.ground.overlap import ties
from detector.ground.overlap.adjustment import Adjusted, adjust, can_adjust
from models.opencv import cv2
from storage.errors import NotFound
from storage.queries import ground, placements
from storage.queries.placements import PlacementRow, Work
from storage.store import Store
from workflows.footage import pictures

# About as long as a battery lasts.
ONE_FLIGHT = timedelta(minutes=30)
MATCHED_AT_ONCE = 20
ADJUSTED_AT_ONCE = 150
# Rings of neighbours that are fitted along, so that one block agrees with the next.
_RINGS = 2
_EMPTY = ties.Features(np.zeros((0, 2)), np.zeros((0, 128), np.uint8))

# A leg is matched with the one before it, whose features are then still here.
_features: LRUCache[tuple[str, int], ties.Features] = LRUCache(300)


def match_some(store: Store, collection_id: int | None) -> bool:
    """False if there was nothing to do."""
    with store.db.read() as db:
        if not (photos := placements.next_for(db, Work.MATCH, collection_id, MATCHED_AT_ONCE)):
            return False
        collection_id, own = photos[0].collection_id, [photo.source_id for photo in photos]
        cameras = [Camera.from_json(photo.recorded) for photo in photos]
        north, east = np.divide(ties.NEIGHBOURHOOD_M, metres_a_degree(cameras[0].latitude)).tolist()
        near = np.array(
            placements.places(db, collection_id, [(c.latitude, c.longitude) for c in cameras], (north, east))
        )
        ids = near[:, 0].astype(int).tolist()
        chosen = ties.neighbours(cameras[0].offsets_of(near[:, 1:]), np.flatnonzero(np.isin(ids, own)))
        pairs = {(min(ids[a], ids[b]), max(ids[a], ids[b])) for a, b in chosen}
        rows = placements.of_sources(db, collection_id, _ends(pairs))
        usable = {row.source_id: row for row in rows if can_adjust(Camera.from_json(row.recorded))}
        known = placements.ties_of(db, own)
    found = {
        (a, b): ties.match(_features_of(store, usable[a]), _features_of(store, usable[b])).astype("<f4").tobytes()
        for a, b in sorted(pairs - known.keys())
        if a in usable and b in usable
    }
    with store.db.write() as db:
        placements.add_ties(db, found)
        placements.finish(db, Work.MATCH, photos)
        placements.ask(db, Work.ADJUST, collection_id, {*own, *_ends([p for p, t in (known | found).items() if t])})
    return True


def _ends(pairs: Collection[tuple[int, int]]) -> set[int]:
    return {source_id for pair in pairs for source_id in pair}


def thumbnail_of(store: Store, frame_id: int) -> Pixels | None:
    """Detection has cached it. None for a photo that is lost."""
    try:
        return np.asarray(Image.open(io.BytesIO(pictures.thumbnail(store, frame_id))))
    except NotFound:
        return None


def _features_of(store: Store, photo: PlacementRow) -> ties.Features:
    if (key := (store.id, photo.frame_id)) not in _features:
        if (rgb := thumbnail_of(store, photo.frame_id)) is None:
            return _EMPTY
        _features[key] = ties.features_of(rgb)
    return _features[key]


def adjust_some(store: Store, collection_id: int | None) -> bool:
    """False if there was nothing to do."""
    with store.db.read() as db:
        if not (photos := placements.next_for(db, Work.ADJUST, collection_id, ADJUSTED_AT_ONCE)):
            return False
        collection_id, around = photos[0].collection_id, {photo.source_id for photo in photos}
        for _ in range(_RINGS):
            stored = {pair: points for pair, points in placements.ties_of(db, around).items() if points}
            around |= _ends(stored)
        rows = placements.of_sources(db, collection_id, around)
        offset = ground.offset(db, collection_id)
    rows = [row for row in rows if can_adjust(Camera.from_json(row.recorded))]
    index = {row.source_id: at for at, row in enumerate(rows)}
    shared = {
        (index[a], index[b]): np.frombuffer(points, "<f4").reshape(-1, 4).astype(float)
        for (a, b), points in stored.items()
        if a in index and b in index
    }
    cameras = [Camera.from_json(row.recorded) for row in rows]
    adjusted = {
        rows[at].source_id: one for at, one in _adjusted(cameras, shared, offset.metres if offset else 0).items()
    }
    turns = [
        (rows[index[key]].taken_at, one.camera.overlap.turned_deg)
        for key, one in adjusted.items()
        if one.camera.overlap
    ]
    values: dict[int, dict[str, object]] = {}
    for photo in photos:
        one = adjusted.get(photo.source_id) or _doubted(photo, turns)
        tied_to = [rows[other].source_id for other in one.tied_to] if one else []
        values[photo.source_id] = {"adjusted": one and {"camera": asdict(one.camera), "tied_to": tied_to}}
    with store.db.write() as db:
        placements.change(db, collection_id, values)
        placements.finish(db, Work.ADJUST, photos)
        placements.ask(db, Work.PLACE, collection_id, values)
    return True


def _doubted(photo: PlacementRow, turns: Iterable[tuple[datetime, float]]) -> Adjusted | None:
    """An unchecked photo's heading may be as far off as those of its flight were found to be."""
    camera = Camera.from_json(photo.recorded)
    worst_deg = max((degrees for when, degrees in turns if abs(when - photo.taken_at) <= ONE_FLIGHT), default=0)
    return Adjusted(replace(camera, yaw_error_deg=worst_deg), []) if worst_deg > camera.yaw_error_deg else None


def _adjusted(cameras: list[Camera], shared: dict[tuple[int, int], Floats], offset_m: float) -> dict[int, Adjusted]:
    """A fit that breaks down leaves its photos unchecked, and must not stop the worker or an export."""
    try:
        return adjust(cameras, shared, offset_m) if shared else {}
    except (ValueError, ArithmeticError, RuntimeError, cv2.error):
        log.exception("%d photos could not be checked against their overlap.", len(cameras))
        return {}
