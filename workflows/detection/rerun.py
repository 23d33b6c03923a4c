"""Going over a recording again, so that each person stays in one track.

The new boxes join the tracks that must stay: those that were judged, edited or imported, or that go on outside the time
range. They take over those tracks' verdicts. The earlier boxes of all other tracks join the new tracks.
"""

import math
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from detector.boxes import iou
from detector.tracking.matching import GAP_S, STEADY_IOU, Match, TrackedBoxes, match
from detector.video.frame_table import SLACK_S
from storage.queries.boxes import proposals, verdicts
from storage.queries.video import reruns, stretches
from storage.queries.video.reruns import RerunBoxRow
from storage.schema import corners_of
from storage.schema.rows import StretchRow
from storage.store import Store
from workflows.detection import joining
from workflows.detection.analysed_frames import AnalysedFrame, store_frames
from workflows.detection.carrying import Move, move
from workflows.review import already_judged

FRAMES_A_WRITE = 20


class Rerun:
    """Stores one stretch's frames, among whatever else its recording has."""

    def __init__(self, store: Store, stretch: StretchRow) -> None:
        self._store, self.stretch, self._reached_s = store, stretch, stretch.reached_s
        self._from_s, self._to_s = stretch.start_s - SLACK_S, (stretch.end_s or math.inf) + SLACK_S
        with store.db.read() as db:
            self._has_others = reruns.has_others(db, stretch)
            edges = (self._from_s - GAP_S, self._from_s), (self._to_s, self._to_s + GAP_S)
            outside = [box for edge in edges for box in reruns.boxes_between(db, stretch.source_id, *edge)]
            self._staying = {box.track for box in outside if box.shown} | reruns.split_from(db, stretch.source_id)

    def revisit(self, show: bool = True) -> None:
        """Link the frames that this run has analysed before, and `show` it where a later one has taken its place."""
        if not self._has_others:
            return
        with self._store.db.read() as db:
            analysed = proposals.analysed_frames(db, self.stretch.source_id, self.stretch.run_id)
        frames = [frame for frame in analysed if self._from_s <= frame.time_s <= self._to_s]
        from_s = self._from_s
        for first in range(0, len(frames), FRAMES_A_WRITE):
            some = frames[first : first + FRAMES_A_WRITE]
            with self._store.db.write() as db:
                for frame in some:
                    if show and frame.run_id != self.stretch.run_id:
                        already_judged.show_run(db, frame.id, self.stretch.run_id)
                if from_s < self._reached_s:
                    last = self.stretch.finished and some[-1] is frames[-1]
                    self._link(db, from_s, min(some[-1].time_s, self._reached_s), last)
            from_s = some[-1].time_s

    def join_pieces(self) -> None:
        """After a commit, and at the end. Among other runs it waits for the end: linking may undo what was joined."""
        with self._store.db.read() as db:
            stretch = stretches.get(db, self.stretch.id)
        if stretch.finished or not self._has_others:
            joining.catch_up(self._store, stretch, again=self._has_others)
        if stretch.finished:
            joining.join_neighbours(self._store, stretch.source_id)

    def store_frames(self, db: Connection, engine: str, analysed: Sequence[AnalysedFrame], last: bool) -> None:
        """The next frames in time. Linked in the same transaction, so that a kill leaves nobody in two tracks."""
        stretch, alone = self.stretch, not self._has_others
        from_s, to_s = self._reached_s, analysed[-1].time_s if analysed else self._reached_s
        frame_ids = [each for each, _ in store_frames(self._store, db, stretch, engine, analysed, extend=alone)]
        if not alone:
            self._link(db, from_s, to_s, last)
            # What has joined no other track gets the verdict that was given on its own meanwhile.
            own = [box for box in proposals.of_frames(db, frame_ids) if box.run_id == stretch.run_id and box.shown]
            judged = reruns.judged(db, {box.track for box in own})
            for frame_id in frame_ids:
                free = (box for box in own if box.frame_id == frame_id and not (box.touched or box.carried_track))
                verdicts.extend_to(db, frame_id, {box.track: box.id for box in free if box.track in judged})
        self._reached_s = to_s

    def _link(self, db: Connection, from_s: float, to_s: float, last: bool) -> None:
        """The seconds before `from_s` are looked at again: they say whose the next boxes are, and the reverse."""
        from_s, to_s = max(from_s - GAP_S, self._from_s), min(to_s + GAP_S, self._to_s) if last else to_s

        def read() -> tuple[list[RerunBoxRow], list[RerunBoxRow], set[int]]:
            boxes = reruns.boxes_between(db, self.stretch.source_id, from_s - GAP_S, to_s + GAP_S)
            mine = [box for box in boxes if box.stretch_id == self.stretch.id and box.time_s <= to_s]
            others = [box for box in boxes if box.stretch_id != self.stretch.id]
            # No box of another stretch of this run is replaced.
            fixed = {box.track for box in others if box.shown and (box.is_label or box.run_id == self.stretch.run_id)}
            return mine, others, self._staying | fixed | reruns.judged(db, {box.track for box in boxes})

        mine, others, staying = read()
        mine = [box for box in mine if box.time_s >= from_s]
        free = {box.id for box in mine if not box.touched and not (box.carried_track and box.track in staying)}
        # What an earlier pass put in another run's track starts again from its own.
        strayed = [(box, box.own_track) for box in mine if box.id in free and box.track != box.own_track]
        reruns.carry(db, strayed)
        _join(db, mine, free, [box for box in others if box.track in staying], staying)

        for run_id in {box.run_id for box in others if box.track not in staying}:
            mine, others, staying = read()
            known = mine + [box for box in others if box.track in staying]
            tracks = {box.track for box in known}
            old = [box for box in others if box.run_id == run_id and from_s <= box.time_s <= to_s]
            _join(db, old, {box.id for box in old if box.track not in tracks}, known, staying)


def join_imported(store: Store, source_id: int) -> None:
    """After labels were imported for a recording: its unjudged tracks join the labels' tracks."""
    with store.db.read() as db:
        earlier = stretches.of_source(db, source_id)
    for stretch in earlier:
        (rerun := Rerun(store, stretch)).revisit(show=False)
        rerun.join_pieces()


def _join(
    db: Connection, boxes: list[RerunBoxRow], free: set[int], known: list[RerunBoxRow], staying: set[int]
) -> None:
    """Move the `free` among one run's boxes into the tracks of the `known` boxes of others."""
    if not free:
        return
    settled = [box for box in known if box.state != "waiting" or box.is_label]
    taken = {(box.frame_id, box.track) for box in settled + boxes if box.shown and box.id not in free}
    known = _one_a_frame(
        [box for box in known if box.run_id != boxes[0].run_id or box.stretch_id != boxes[0].stretch_id]
    )
    found = match(
        _arrays(boxes, [box.own_track or box.track for box in boxes]),
        _arrays(known, [box.track for box in known]),
        [box.state == "rejected" for box in known],
    )
    ends_s = {box.track: box.time_s for box in known}
    tracks = staying.union(ends_s)
    # A box that has joined a track shows the way to the next of its own, after the known boxes have ended.
    guides: dict[int, RerunBoxRow] = {}
    moves: list[Move] = []
    beginnings: dict[int, int | None] = {}
    for row, box in enumerate(boxes):
        anchor, sure = _anchor(found.get(row), known)
        if box.id not in free:
            guides.pop(box.own_track, None)
            if box.track != box.own_track and box.track in tracks and (anchor is None or found[row].steady):
                guides[box.own_track] = box
            continue
        guide = guides.pop(box.own_track, None) if anchor is None else None
        if guide and ends_s.get(guide.track, -math.inf) < box.time_s:
            anchor = guides[box.own_track] = guide
        if anchor and not (box.shown and (box.frame_id, anchor.track) in taken):
            moves.append((box, anchor, sure and box.frame_state != "complete"))
            if box.shown:
                taken.add((box.frame_id, anchor.track))
        is_steady = anchor and row in found and found[row].steady
        beginnings.setdefault(box.own_track, anchor.track if anchor and is_steady else None)
    move(db, moves)
    reruns.carry_beginnings(db, {own: to for own, to in beginnings.items() if to and own not in tracks})


def _anchor(found: Match | None, known: Sequence[RerunBoxRow]) -> tuple[RerunBoxRow | None, bool]:
    """The known box to follow, and whether in its verdict too. Not between two that were judged differently."""
    if found is None:
        return None, False
    near, far = (known[row] for row in found.beside)
    return near, found.sure and near.state == far.state


def _one_a_frame(known: Sequence[RerunBoxRow]) -> list[RerunBoxRow]:
    """A judged box says where its track was. Failing that, the clearest does, hidden or not."""
    frames: dict[int, dict[int, RerunBoxRow]] = {}
    for box in sorted(known, key=lambda box: (box.time_s, box.state == "waiting", box.state == "rejected", -box.score)):
        kept = frames.setdefault(box.frame_id, {})
        if box.track in kept or not (box.shown or box.stretch_id):
            continue
        shown = [] if box.shown else [corners_of(each) for each in kept.values() if each.run_id != box.run_id]
        if not shown or iou(np.array(corners_of(box)), np.array(shown)).max() < STEADY_IOU:
            kept[box.track] = box
    return [box for kept in frames.values() for box in kept.values()]


def _arrays(boxes: Sequence[RerunBoxRow], tracks: Sequence[int]) -> TrackedBoxes:
    return TrackedBoxes(
        np.array([box.time_s for box in boxes]), np.array([corners_of(box) for box in boxes]), np.array(tracks)
    )
