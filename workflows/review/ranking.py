"""How likely unjudged boxes are to be people, learned from the collection's verdicts.

The work for a page is bounded, whatever is stored. It takes the best boxes of the page before, the highest-scoring
boxes, and the next step of a scan that goes round all the others. What is remembered between pages is safe to lose.
"""

import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import Connection
from threadpoolctl import ThreadpoolController

from detector.boxes import Floats
from review_stats import ranker
from review_stats.ranker_features import BOX, CONFIRMED, REJECTED, UNDECIDED, RankerBoxes
from storage.queries.boxes import browse, candidates
from storage.queries.filters import Filter
from storage.store import Store

HIGHEST_SCORING = 100
SHORTLIST = 1500
SCAN_STEP = 1500
# The fit takes the newest verdicts, which are most like what comes next, and a sample of the older ones.
NEWEST = 1200
OLDER = 1200
FEATURES_KEPT = 100_000

_VERDICTS = {"confirmed": CONFIRMED, "rejected": REJECTED}


@dataclass
class _Scan:
    shortlist: list[int] = field(default_factory=list)
    reached: candidates.Cursor | None = None


@dataclass(frozen=True)
class Estimates:
    """Waiting boxes and their chances. `learned` is false while there are no verdicts to learn from."""

    boxes: RankerBoxes
    chance: Floats
    learned: bool


_lock = threading.Lock()
_scans: LRUCache[tuple[object, ...], _Scan] = LRUCache(32)
_judged: LRUCache[tuple[object, ...], tuple[int, RankerBoxes]] = LRUCache(4)
# Emptied when full: a page looks up thousands, which an evicting cache makes several times slower.
_features: dict[tuple[str, int], bytes] = {}
_reading_ahead = ThreadPoolExecutor(1, "features")
_thread_pools = cache(ThreadpoolController)


def _key(box_id: int) -> str:
    return f"features/{box_id}"


def feature_entries(box_ids: Sequence[int], features: NDArray[np.float16]) -> dict[str, bytes]:
    """Cache entries for what the network saw at each box."""
    return {_key(box_id): row.tobytes() for box_id, row in zip(box_ids, features, strict=True)}


def estimate(store: Store, waiting: Filter, pending: Collection[int], worth: Callable[[Floats], Floats]) -> Estimates:
    """Some of the boxes that match, with all the `pending` ones. Those of most `worth` are taken again next time."""
    with _lock:
        scan = _scans.setdefault((store.folder, store.id, waiting, worth), _Scan())
        with store.db.read() as db:
            models = candidates.models_of_runs(db)
            judged, examples = _verdicts(store, db, waiting.collection, models)
            rows = [*candidates.among(db, waiting, [*scan.shortlist, *pending])]
            if scan.reached:
                rows += candidates.highest_scoring(db, waiting, HIGHEST_SCORING + len(pending))
            step = candidates.highest_scoring(db, waiting, SCAN_STEP + len(pending), scan.reached)
        boxes = _as_boxes(list({row.id: row for row in (*rows, *step)}.values()), models)
        if not len(examples) or not len(boxes):
            scan.reached = None
            return Estimates(boxes, boxes["score"], learned=False)

        chance = _chances(store, boxes, examples, judged)
        scan.shortlist = boxes["id"][np.argsort(-worth(chance))[:SHORTLIST]].tolist()
        scan.reached = (step[-1].score, step[-1].id) if len(step) >= SCAN_STEP else None
        if scan.reached:
            _reading_ahead.submit(_read_ahead, store, waiting, scan.reached)
        return Estimates(boxes, chance, learned=True)


def estimate_these(store: Store, waiting: Filter, box_ids: Collection[int]) -> Estimates:
    """Just these boxes, less any that no longer match."""
    with _lock:
        with store.db.read() as db:
            models = candidates.models_of_runs(db)
            judged, examples = _verdicts(store, db, waiting.collection, models)
            boxes = _as_boxes(candidates.among(db, waiting, box_ids), models)
        learned = bool(len(examples) and len(boxes))
        return Estimates(boxes, _chances(store, boxes, examples, judged) if learned else boxes["score"], learned)


def _chances(store: Store, boxes: RankerBoxes, examples: RankerBoxes, judged: RankerBoxes) -> Floats:
    together = np.concatenate([boxes, examples])
    features = features_of(store, together["id"].tolist())
    # The matrices are small, and more threads would only wait for cores that the detector is using.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return ranker.chances(together, features, judged)[: len(boxes)]


def _read_ahead(store: Store, waiting: Filter, reached: candidates.Cursor) -> None:
    """The next step's features lie all over a large cache file, so they are read while the reviewer looks."""
    with store.db.read() as db:
        ahead = candidates.highest_scoring(db, waiting, SCAN_STEP, reached)
    features_of(store, [row.id for row in ahead])


def _as_boxes(rows: candidates.Rows, models: dict[int, int]) -> RankerBoxes:
    boxes = np.zeros(len(rows), BOX)
    if rows:
        boxes["id"], boxes["frame"], runs, states, boxes["score"], *corners = zip(*rows, strict=True)
        boxes["model"] = [models.get(run, 0) for run in runs]
        boxes["verdict"] = [_VERDICTS.get(state, UNDECIDED) for state in states]
        boxes["xyxy"] = np.transpose(corners)
    return boxes


def _verdicts(
    store: Store, db: Connection, collection_id: int | None, models: dict[int, int]
) -> tuple[RankerBoxes, RankerBoxes]:
    """All the collection's judged boxes, and those to fit on. Only boxes touched since the last page are read.

    A track counts once, by its lead. Drawn and imported boxes have no score to correct, so they are not fitted on.
    """
    wanted, key = Filter(collection_id, verdict="judged", leads=True), (store.folder, store.id, collection_id)
    latest = candidates.latest_touched(db, NEWEST)
    seen, judged = _judged.get(key, (0, np.zeros(0, BOX)))
    changed = [box_id for verdict_id, box_id in latest if verdict_id > seen]
    fresh = _as_boxes(candidates.among(db, wanted, changed), models)
    judged = np.concatenate([judged[~np.isin(judged["id"], changed)], fresh])
    # The count differs where a source has joined or left the collection with its verdicts.
    if len(changed) == NEWEST or len(judged) != browse.count_exactly(db, wanted):
        judged = _as_boxes(candidates.matching(db, wanted), models)
    _judged[key] = latest[0].id if latest else 0, judged

    usable = judged[(judged["verdict"] != UNDECIDED) & (judged["model"] > 0)]
    # Scattering by id keeps the sample much the same from page to page, so its features stay in memory.
    turn = usable["id"] * (5**0.5 - 1) / 2 % 1
    turn[np.isin(usable["id"], [box_id for _, box_id in latest])] = -1
    return judged, usable[np.argsort(turn)[: NEWEST + OLDER]]


def features_of(store: Store, box_ids: list[int]) -> list[bytes]:
    """Empty for a box whose features have left the cache."""
    if len(_features) > FEATURES_KEPT:
        _features.clear()
    found = {box_id: _features.get((store.id, box_id)) for box_id in box_ids}
    if missing := [box_id for box_id, features in found.items() if features is None]:
        stored = store.cache.get([_key(box_id) for box_id in missing])
        for box_id in missing:
            found[box_id] = _features[store.id, box_id] = stored.get(_key(box_id), b"")
    return [found[box_id] or b"" for box_id in box_ids]
