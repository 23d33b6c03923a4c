"""The suspects still open: as cards for the grid, and as a file."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from base.errors import BadRequest
from detector.boxes import iou
from detector.crops import context_window
from storage.queries.boxes import browse
from storage.queries.labels import imported, suspects
from storage.queries.labels.suspects import SuspectRow
from storage.schema import corners_of
from storage.schema.rows import BoxRow, FootageBoxRow
from storage.store import Store
from workflows.audit.progress import settled_boxes, stage
from workflows.audit.running import people_among, xyxy_of
from workflows.footage import pictures
from workflows.footage.inputs import base_name
from workflows.review.next_crops import PAGE_SIZE
from workflows.review.views import JsonObject


def next_page(store: Store, collection_id: int, kind: str | None) -> list[JsonObject]:
    """`xyxy` is the box to judge, `other` its better fit or its twin, and `around` the other labels in the crop."""
    if stage(store, collection_id) == "outdated":
        raise BadRequest("Labels were imported after this audit. Reload the page, and run it again.")
    with store.db.read() as db:
        found = suspects.listed(db, collection_id, kind, settled_boxes(db, collection_id), PAGE_SIZE)
        ids = [box_id for suspect in found for box_id in (suspect.box_id, suspect.other_id) if box_id]
        boxes = {box.id: box for box in browse.boxes_by_id(db, ids)}
        people = {
            frame_id: people_among(imported.boxes_of(db, frame_id))
            for frame_id in {suspect.frame_id for suspect in found}
        }
    cards = [_card(suspect, boxes, people[suspect.frame_id]) for suspect in found]
    crops = pictures.cached_crops(store, [(card["frame"], card["window"]) for card in cards])
    return [card | {"crop": crop} for card, crop in zip(cards, crops, strict=True)]


def _card(suspect: SuspectRow, boxes: Mapping[int, FootageBoxRow], people: Sequence[BoxRow]) -> JsonObject:
    box, other = boxes[suspect.box_id], boxes.get(suspect.other_id or 0)
    corners = xyxy_of([box, other] if other and suspect.kind == "loose" else [box])
    window = context_window([*corners.min(axis=0)[:2], *corners.max(axis=0)[2:]], (box.width, box.height))
    others = xyxy_of([person for person in people if person.id not in (suspect.box_id, suspect.other_id)])
    return {
        "id": box.id,
        "frame": box.frame_id,
        "name": box.name,
        "kind": suspect.kind,
        "xyxy": corners_of(box),
        "other": other and corners_of(other),
        "around": others[iou(np.array(window), others)[0] > 0].tolist(),
        "window": window,
    }


def as_json(store: Store, collection_id: int, frames: Mapping[str, int]) -> list[JsonObject]:
    """The open suspects of these named frames, once for each name. A name has its folder only if others share it."""
    names, uses = defaultdict(list), Counter(map(base_name, frames))
    for path, frame_id in frames.items():
        names[frame_id].append(base_name(path) if uses[base_name(path)] == 1 else path)
    with store.db.read() as db:
        found = suspects.listed(db, collection_id, skip=settled_boxes(db, collection_id))
    return [
        {
            "file_name": name,
            "kind": suspect.kind,
            "bbox": [
                round(value, 3) for value in (suspect.x1, suspect.y1, suspect.x2 - suspect.x1, suspect.y2 - suspect.y1)
            ],
            "score": round(suspect.score, 6),
        }
        for suspect in found
        for name in names[suspect.frame_id]
    ]
