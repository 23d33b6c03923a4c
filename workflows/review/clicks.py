"""The box that a click on a missed person proposes. Nothing is stored until the reviewer takes it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from base.errors import BadRequest
from detector.box_fitting import expected_size, fit_box
from detector.boxes import Floats, iou
from storage.queries.boxes import browse, progress
from storage.queries.filters import Filter
from storage.schema import Corners, corners_of
from storage.schema.rows import BoxRow
from storage.store import Store
from workflows.footage import pixels

SAME_BOX_IOU = 0.5
PEOPLE_ELSEWHERE = 200
CLEAR_SCORE = 0.25


class Fitted(NamedTuple):
    """`box` is an unjudged box on the same person. Confirming that, and not a second one, spares a question later."""

    xyxy: Corners
    box: int | None


def fit(store: Store, collection_id: int, frame_id: int, xy: tuple[float, float]) -> Fitted:
    rgb, point = pixels.of_frame(store, frame_id, again_soon=True), np.array(xy)
    if (point < 0).any() or (point > rgb.shape[1::-1]).any():
        raise BadRequest("Click inside the picture.")
    with store.db.read() as db:
        here = browse.boxes_in_frame(db, frame_id)
        waiting = [box for box in here if box.state == "waiting"]
        near = [box for box in here if box.state == "confirmed" and not box.loose]
        near = near or [box for box in waiting if box.score >= CLEAR_SCORE]
        people = near or progress.newest(db, Filter(collection_id, verdict="confirmed"), PEOPLE_ELSEWHERE) or waiting
    # A label's box, like a drawn one, scores 1.
    expected = expected_size(_xyxy(people), np.array([box.score == 1 for box in people]), point if near else None)
    xyxy = fit_box(rgb, point, expected.clip(2), _xyxy(waiting))
    overlap = iou(_xyxy(waiting), xyxy)[:, 0]
    same = waiting[overlap.argmax()].id if overlap.max(initial=0) >= SAME_BOX_IOU else None
    return Fitted(tuple(xyxy.round(2).tolist()), same)


def _xyxy(boxes: Sequence[BoxRow]) -> Floats:
    return np.array([corners_of(box) for box in boxes], float).reshape(-1, 4)
