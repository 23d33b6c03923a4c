"""Posture for people whom a reviewer confirmed or drew, though the detector doubted them."""

from collections import defaultdict

import numpy as np

from detector.posture.reader import allowing_for_pitch
from detector.posture.rules import MIN_SIZE_PX
from models import weights
from models.catalogue import POSE_MODEL
from models.weights import ModelError
from storage.errors import NotFound
from storage.queries import sources
from storage.queries.boxes import verdicts
from storage.schema import corners_of
from storage.store import Store
from workflows.detection.networks import Networks
from workflows.footage import pixels


def read_confirmed(store: Store, networks: Networks) -> None:
    """Read one frame's worth, so that a new job never waits long."""
    with store.db.read() as db:
        by_frame = defaultdict(list)
        for box in verdicts.awaiting_posture(db, MIN_SIZE_PX, 200):
            by_frame[box.frame_id].append(box)
    if not by_frame or not (pose := weights.find(POSE_MODEL)):
        return
    frame_id, boxes = by_frame.popitem()
    try:
        xyxy = np.array([corners_of(box) for box in boxes], np.float32)
        readings = networks.read_postures(pose, pixels.of_frame(store, frame_id), xyxy)
        with store.db.read() as db:
            frame = sources.frame(db, frame_id)
        if frame.kind == "photo":
            readings = allowing_for_pitch(readings, store.media.path(frame.sha256))
    except (NotFound, ModelError):
        readings = [("unknown", "unknown")] * len(boxes)
    with store.db.write() as db:
        verdicts.store_readings(db, {box.id: reading for box, reading in zip(boxes, readings, strict=True)})
