"""Put a frame's imported labels on show. They replace unjudged labels, and give way to whatever was judged."""

import uuid
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike
from sqlalchemy import Connection

from detector.boxes import iou
from storage.queries import sources
from storage.queries.boxes import proposals, replay, verdicts
from storage.queries.boxes.verdicts import VerdictEntry
from storage.queries.labels import imported
from storage.queries.labels.imported import RunBoxRow
from storage.schema import Corners, corners_of
from storage.schema.rows import VerdictRow
from workflows.review import already_judged

# No browser's action id has a colon, so this tells an import's entries from a person's.
ACTION_PREFIX = "import:"
SAME_PLACE_PX = 0.51  # Label formats round their corners.


def by_a_person(entry: VerdictRow) -> bool:
    return not entry.action_id.startswith(ACTION_PREFIX)


class FrameLabels:
    """A frame before an import. `theirs` are the boxes that a person answers for, and `imported` the other labels."""

    def __init__(self, db: Connection, frame_id: int) -> None:
        self.history, self.boxes = imported.verdicts_of(db, frame_id), imported.boxes_of(db, frame_id)
        self.marks = replay.standing([entry for entry in self.history if entry.box_id is None])
        self.is_complete = [entry.kind for entry in self.marks[-1:]] == ["complete"]
        self.persons_marks = [entry.kind for entry in self.marks if by_a_person(entry)]
        self.theirs = {entry.box_id for entry in self.history if by_a_person(entry)}
        if self.persons_marks[-1:] == ["complete"]:  # They vouched for every box that was judged, by whomever.
            self.theirs |= {box.id for box in self.boxes if box.shown and box.state != "waiting"}
        self.imported = [box for box in self.boxes if box.shown and box.kind == "labels" and box.id not in self.theirs]
        moved = {entry.box_id for entry in self.history if entry.kind == "move"}
        runs = {box.run_id for box in self.boxes if box.kind == "labels" and box.id in moved}
        self._as_imported = {row.id: row for run_id in runs for row in proposals.of_run(db, frame_id, run_id)}

    def pairs(
        self, new: Sequence[Corners], boxes: Sequence[RunBoxRow], min_iou: ArrayLike = already_judged.SAME_PERSON_IOU
    ) -> list[tuple[int, int]]:
        """Places in the two lists. One to one, so that a judged person cannot hide the neighbour beside them.

        A label that a reviewer has moved also answers for where it was, or the mistake would come back beside it.
        """
        if not (new and boxes):
            return []
        versions = boxes, [self._as_imported.get(box.id, box) for box in boxes]
        overlap = np.maximum(*(iou(np.array(new), np.array(list(map(corners_of, each)))) for each in versions))
        overlap[overlap < np.asarray(min_iou)] = 0
        best = zip(*scipy.optimize.linear_sum_assignment(overlap, maximize=True), strict=True)
        return [(row, column) for row, column in best if overlap[row, column]]

    def is_verified(self, box: RunBoxRow) -> bool:
        """Without its ignore regions, a complete frame would teach that nobody is there."""
        return bool(box.state == "confirmed" or (box.state == "unsure" and self.is_complete))


def show_labels(
    db: Connection, frame_id: int, run_id: int, reviewer: str, verified: bool, replace_confirmed: bool
) -> dict[int, int]:
    """Returns, for each label that repeats a judged box which stays, that box. Such a label is not shown.

    `replace_confirmed` is about what earlier imports verified. A person's verdict always stays.
    """
    before, own_prefix = FrameLabels(db, frame_id), f"{ACTION_PREFIX}{run_id}:"
    # Where a person has completed or reopened the frame, a label that they have not seen is theirs to judge.
    verifies = verified and not before.persons_marks

    def record(entries: list[VerdictEntry]) -> None:
        verdicts.record(db, own_prefix + uuid.uuid4().hex, reviewer, entries)

    own = [box for box in before.boxes if box.run_id == run_id]

    def stays(box: RunBoxRow) -> bool:
        if box.run_id == run_id or not replace_confirmed:
            return True
        return not verifies and any(is_same_place(box, corners_of(new)) for new in own)

    kept = before.theirs | {box.id for box in before.imported if before.is_verified(box) and stays(box)}
    # An ignore region is unsure from the start, so it would pass for judged and never meet its earlier copy.
    touched = {entry.box_id for entry in before.history}
    fresh = [box for box in own if box.id not in kept & touched]
    judged = [box for box in before.boxes if box.run_id != run_id and box.shown and box.id in kept]
    replaced = {box.id for box in before.imported if box.run_id != run_id and box.id not in kept}
    withdrawn = [entry for entry in before.history if entry.box_id in replaced and entry.kind == "confirm"]
    if replace_confirmed and any(box.id in replaced and before.is_verified(box) for box in before.imported):
        withdrawn += [mark for mark in before.marks if not (by_a_person(mark) or mark.action_id.startswith(own_prefix))]
    record([VerdictEntry("undo", frame_id, entry.box_id, value=entry.action_id) for entry in withdrawn])

    twins = _twins(before, fresh, judged)
    imported.set_shown(db, frame_id, replaced | set(twins), False)
    imported.set_shown(db, frame_id, {box.id for box in fresh} - set(twins), True)
    frame = sources.frame(db, frame_id)
    if verifies:
        waiting = [box.id for box in fresh if box.state == "waiting" and box.id not in twins]
        # A box that someone moved but did not judge stands for a label, and would be left out of a complete frame.
        undecided = any(box.state == "waiting" and box.id in twins.values() for box in judged)
        completion = [] if frame.state == "complete" or undecided else [VerdictEntry("complete", frame_id)]
        record([VerdictEntry("confirm", frame_id, box_id) for box_id in waiting] + completion)
    if frame.run_id:
        already_judged.show_run(db, frame_id, frame.run_id)
    return twins


def is_same_place(box: RunBoxRow, xyxy: Corners) -> bool:
    return all(abs(old - new) <= SAME_PLACE_PX for old, new in zip(corners_of(box), xyxy, strict=True))


def _twins(before: FrameLabels, fresh: Sequence[RunBoxRow], judged: Sequence[RunBoxRow]) -> dict[int, int]:
    # Only a close copy of an ignore region, or of a rejected box, is the same box.
    strict = np.logical_or.outer([box.state == "unsure" for box in fresh], [box.state == "rejected" for box in judged])
    needed = np.where(strict, already_judged.SAME_MISTAKE_IOU, already_judged.SAME_PERSON_IOU)
    found = before.pairs(list(map(corners_of, fresh)), judged, needed)
    return {fresh[row].id: judged[column].id for row, column in found}
