"""Put a run's proposals on show without asking again about a box that was judged or imported."""

import numpy as np
import scipy
from sqlalchemy import Connection

from detector.boxes import iou
from storage import proposals
from storage.schema import corners_of

# A rejected box may have been a poor fit to a real person, so only a close copy counts as the same box.
SAME_PERSON_IOU = 0.3
SAME_MISTAKE_IOU = 0.5


def show_run(db: Connection, frame_id: int, run_id: int) -> None:
    judged = proposals.settled_elsewhere(db, frame_id, run_id)
    fresh = proposals.untouched_of_run(db, frame_id, run_id) if judged else []
    repeats = []
    if fresh:
        overlap = iou(np.array([corners_of(box) for box in judged]), np.array([corners_of(box) for box in fresh]))
        needed = np.array([SAME_MISTAKE_IOU if box.state == "rejected" else SAME_PERSON_IOU for box in judged])
        overlap[overlap < needed[:, None]] = 0
        # One to one, so that a confirmed person cannot hide the neighbour beside them. Of two boxes
        # on one person, the surer is the one that would be asked about.
        gain = overlap * (1 + np.array([box.score for box in fresh]))
        rows, columns = scipy.optimize.linear_sum_assignment(gain, maximize=True)
        repeats = [fresh[column].id for row, column in zip(rows, columns, strict=True) if overlap[row, column]]
    proposals.show_run(db, frame_id, run_id, repeats)


def show_run_again(db: Connection, source_id: int, run_id: int) -> None:
    """Bring back a run on those frames of a recording where a later one took its place."""
    for frame in proposals.analysed_frames(db, source_id, run_id):
        if frame.run_id != run_id:
            show_run(db, frame.id, run_id)
