"""Which of a frame's boxes are on show, so that a person has one box, however many runs have found them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import scipy
from sqlalchemy import Connection

from detector.boxes import iou
from review_stats.audit.pairing import DUPLICATE_IOU
from storage.queries import ground
from storage.queries.boxes import proposals, replay, tracks, verdicts
from storage.queries.boxes.proposals import OriginBoxRow
from storage.queries.boxes.verdicts import VerdictEntry
from storage.queries.labels import suspects
from storage.schema import corners_of

# A rejected box may have been a poor fit to a real person, so only a close copy counts as the same box.
SAME_PERSON_IOU = 0.3
SAME_MISTAKE_IOU = 0.5


def show_run(db: Connection, frame_id: int, run_id: int) -> None:
    """Show this run's proposals in place of earlier ones. What was judged, edited or imported stays, and stands in."""
    boxes = proposals.of_frames(db, [frame_id])
    # An undone box gives way, unless it may be standing in for a label, or holds its track's history.
    anchored = any(box.is_label or box.track for box in boxes)
    staying = {
        box.id
        for box in boxes
        if box.shown and box.touched and (anchored or replay.standing(verdicts.history(db, box.id)))
    }
    proposals.flip_shown(db, _misplaced(boxes, run_id, staying | _noted(db, boxes, run_id), ()))
    proposals.set_run(db, frame_id, run_id)


def record(db: Connection, action_id: str, reviewer: str, entries: Sequence[VerdictEntry]) -> None:
    """Store a reviewer's entries, which may be about boxes that a run has hidden since the reviewer saw them."""
    hidden = verdicts.hidden_among(db, {entry.box_id for entry in entries if entry.box_id})
    entries = _redirected(db, entries, hidden) if hidden else entries
    verdicts.record(db, action_id, reviewer, entries)
    acted_on = {entry.box_id for entry in entries if entry.box_id and entry.kind not in ("add", "track")}
    frame_ids = {*proposals.frames_with_rivals(db, acted_on), *hidden.values()}
    misplaced = []
    for boxes in _by_frame(db, frame_ids):
        staying = {box.id for box in boxes if box.shown and box.touched} | _noted(db, boxes, boxes[0].frame_run_id)
        # Whoever draws beside a box that is on show may mean a neighbour.
        drawn = {box.id for box in boxes if box.run_id is None and box.id not in hidden}
        misplaced += _misplaced(boxes, boxes[0].frame_run_id, staying, drawn)
    proposals.flip_shown(db, misplaced)


def stand_ins(db: Connection, box_ids: Collection[int]) -> list[int]:
    """The cards that a new run has put in place of these boxes, which a browser may still be showing."""
    hidden = verdicts.hidden_among(db, box_ids)
    found: list[int] = []
    for boxes in _by_frame(db, set(hidden.values())):
        gone = [box for box in boxes if box.id in hidden]
        found += _twins([box for box in boxes if box.shown and box.state == "waiting"], gone)
    return [*found, *tracks.leads_of_boxes(db, [*hidden, *found])] if hidden else []


def _noted(db: Connection, boxes: Sequence[OriginBoxRow], run_id: int | None) -> set[int]:
    """Earlier runs' boxes with a note for the ground team, which would go out of sight with them."""
    earlier = [box.id for box in boxes if box.shown and box.state == "waiting" and box.run_id != run_id]
    return ground.noted(db, earlier)


def _by_frame(db: Connection, frame_ids: Collection[int]) -> list[list[OriginBoxRow]]:
    rows = proposals.of_frames(db, frame_ids) if frame_ids else []
    return [list(boxes) for _, boxes in groupby(rows, lambda box: box.frame_id)]


def _misplaced(
    boxes: Sequence[OriginBoxRow], run_id: int | None, staying: Collection[int], harmless: Collection[int]
) -> list[OriginBoxRow]:
    """The boxes to show or hide. The `staying` come before the run's own, and the `harmless` hide nothing more."""
    shown = [box for box in boxes if box.shown and (box.is_label or box.state != "waiting")]
    free = [box for box in boxes if box.run_id and not box.is_label and box.state == "waiting"]
    turns = [[box for box in free if box.id in staying and box.run_id == run] for run in {box.run_id for box in free}]
    for turn in filter(None, [*turns, [box for box in free if box.id not in staying and box.run_id == run_id]]):
        twins = _twins(turn, [box for box in shown if box.run_id != turn[0].run_id], harmless)
        shown += [box for box in turn if box.id not in twins]
    ids = {box.id for box in shown}
    return [box for box in free if box.shown != (box.id in ids)]


def _twins(
    these: Sequence[OriginBoxRow], shown: Sequence[OriginBoxRow], harmless: Collection[int] = ()
) -> dict[int, OriginBoxRow]:
    """For each of these that repeats a box on show, that box."""
    if not shown:
        return {}
    overlap = iou(np.array([corners_of(box) for box in shown]), np.array([corners_of(box) for box in these]))
    needed = np.array([SAME_MISTAKE_IOU if box.state == "rejected" else SAME_PERSON_IOU for box in shown])
    overlap[overlap < needed[:, None]] = 0
    overlap[np.outer([box.id in harmless for box in shown], [box.shown for box in these])] = 0
    # One to one, so that a confirmed person cannot hide the neighbour beside them. Of two boxes
    # on one person, the higher-scoring is the one that would be asked about.
    gain = overlap * (1 + np.array([box.score for box in these]))
    pairs = zip(*scipy.optimize.linear_sum_assignment(gain, maximize=True), strict=True)
    return {these[column].id: shown[row] for row, column in pairs if overlap[row, column]}


def _redirected(db: Connection, entries: Sequence[VerdictEntry], hidden: dict[int, int]) -> list[VerdictEntry]:
    """A hidden box comes back with its verdict, unless the box in its place must stay. Then that takes the verdict."""
    acted_on = {entry.box_id for entry in entries}
    stand_ins: dict[int | None, tuple[OriginBoxRow, float]] = {}
    for boxes in _by_frame(db, set(hidden.values())):
        for box in (box for box in boxes if box.id in hidden):
            alike = [each for each in boxes if not each.shown and each.run_id == box.run_id] if box.run_id else [box]
            twin = _twins(alike, [each for each in boxes if each.shown and each.run_id != box.run_id]).get(box.id)
            if not twin or not (twin.touched or twin.is_label or twin.id in acted_on):
                continue
            # What was judged before a drawing was undone stood beside it, and is someone else.
            if box.run_id or (twin.touched or 0) > (box.touched or 0):
                stand_ins[box.id] = twin, iou(np.array(corners_of(box)), np.array(corners_of(twin))).item()
    result, audited = [], suspects.boxes_among(db, hidden)
    for entry in entries:
        twin, overlap = stand_ins.get(entry.box_id, (None, 0))
        meant = [] if twin is None else verdicts.redone(db, entry) if entry.kind == "undo" else [entry]
        rejects = any(each.kind == "reject" for each in meant)
        if entry.box_id in audited:
            # The audit shows this box beside the labels, and asks whether to add it. "No" says nothing about them.
            is_same = not rejects and overlap >= DUPLICATE_IOU
        else:
            is_same = not rejects or overlap >= SAME_MISTAKE_IOU
        if twin is None or not meant or not is_same:
            result.append(entry)
        else:
            result += [replace(each, box_id=twin.id) for each in meant]
    return result
