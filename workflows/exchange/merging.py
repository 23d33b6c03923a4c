"""Put a frame's imported labels on show. They replace earlier labels, and give way to a person's verdicts."""

import uuid
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy
from sqlalchemy import Connection, Row

from detector.boxes import iou
from storage import labels, replay, sources, verdicts
from storage.schema import corners_of
from storage.verdicts import Entry
from workflows import repeats

# No browser's action id has a colon, so this tells an import's entries from a person's.
ACTION_PREFIX = "import:"


def by_a_person(entry: Row[Any]) -> bool:
    return not entry.action_id.startswith(ACTION_PREFIX)


def show_labels(db: Connection, frame_id: int, run_id: int, reviewer: str, verified: bool) -> dict[int, int]:
    """Returns, for each label that repeats a box which a person has judged, that box. Such a label is not shown."""
    history = labels.verdicts_of(db, frame_id)
    marks = replay.standing([entry for entry in history if entry.box_id is None])
    persons_marks = [entry.kind for entry in marks if by_a_person(entry)]
    boxes = labels.boxes_of(db, frame_id)
    theirs = {entry.box_id for entry in history if by_a_person(entry)}
    if persons_marks[-1:] == ["complete"]:  # They vouched for every box that was judged, by whomever.
        theirs |= {box.id for box in boxes if box.shown and box.state != "waiting"}

    own_prefix = f"{ACTION_PREFIX}{run_id}:"

    def record(entries: list[Entry]) -> None:
        verdicts.record(db, own_prefix + uuid.uuid4().hex, reviewer, entries)

    fresh = [box for box in boxes if box.run_id == run_id and box.id not in theirs]
    others = [box for box in boxes if box.run_id != run_id and box.shown]
    replaced = {box.id for box in others if box.kind == "labels" and box.id not in theirs}
    withdrawn = [entry for entry in history if entry.box_id in replaced and entry.kind == "confirm"]
    withdrawn += [entry for entry in marks if not by_a_person(entry) and not entry.action_id.startswith(own_prefix)]
    record([Entry("undo", frame_id, entry.box_id, value=entry.action_id) for entry in withdrawn])

    twins = _twins(fresh, [box for box in others if box.id in theirs])
    labels.set_shown(db, frame_id, replaced | set(twins), False)
    labels.set_shown(db, frame_id, {box.id for box in fresh} - set(twins), True)
    frame = sources.frame(db, frame_id)
    # Where a person has completed or reopened the frame, a label that they have not seen is theirs to judge.
    if verified and not persons_marks:
        waiting = [box.id for box in fresh if box.state == "waiting" and box.id not in twins]
        # A box that someone moved but did not judge stands for a label, and would be left out of a complete frame.
        undecided = any(box.state == "waiting" and box.id in twins.values() for box in others)
        completion = [] if frame.state == "complete" or undecided else [Entry("complete", frame_id)]
        record([Entry("confirm", frame_id, box_id) for box_id in waiting] + completion)
    if frame.run_id:
        repeats.show_run(db, frame_id, frame.run_id)
    return twins


def _twins(fresh: Sequence[Row[Any]], judged: Sequence[Row[Any]]) -> dict[int, int]:
    """One to one, so that a judged person cannot hide the label of the neighbour beside them."""
    if not (fresh and judged):
        return {}
    overlap = iou(np.array([corners_of(box) for box in fresh]), np.array([corners_of(box) for box in judged]))
    # Only a close copy of an ignore region, or of a rejected box, is the same box.
    strict = np.array([box.state == "unsure" for box in fresh])[:, None] | [box.state == "rejected" for box in judged]
    overlap[overlap < np.where(strict, repeats.SAME_MISTAKE_IOU, repeats.SAME_PERSON_IOU)] = 0
    pairs = zip(*scipy.optimize.linear_sum_assignment(overlap, maximize=True), strict=True)
    return {fresh[row].id: judged[column].id for row, column in pairs if overlap[row, column]}
