"""Join a recording's stored tracks into people, a window at a time, and across the seam with the files beside it.

`detector.tracking.joining` decides. No box leaves a track that a reviewer has worked on, and none joins one that was
rejected or is unsure. What joins a confirmed track is confirmed with it, as the boxes are that its tracker adds.
"""

import math
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from detector import clothing
from detector.tracking.joining import AT_ONCE_S, HIDDEN_S, Joined, Limits, join
from detector.tracking.paths import Sightings
from storage.queries.video import joins, recordings, reruns, stretches
from storage.schema.rows import RecordingRow, StretchRow
from storage.store import Store
from workflows.detection.carrying import Move, move
from workflows.review import outfits

STEP_S = 60.0
HINDSIGHT_S = 15.0  # How much of what follows a piece's start is seen before it is decided on.
AGAIN_S = HIDDEN_S + 2  # A new link may explain pieces from this long before.
CONTEXT_S = AGAIN_S + HIDDEN_S + 3
STAMP_ERROR_S = 2.0  # Files are stamped to the second, so consecutive ones may seem this far apart.


class _Span(NamedTuple):
    """Of a recording's own time. `offset_s` places it among the others."""

    source_id: int
    from_s: float
    to_s: float
    offset_s: float = 0


def catch_up(store: Store, stretch: StretchRow, again: bool) -> None:
    """Join as much of a file's stretch as has been analysed. Where the windows fall depends on nothing else."""
    done_s = stretch.start_s if again or stretch.joined_s is None else stretch.joined_s
    while done_s + STEP_S + HINDSIGHT_S <= stretch.reached_s or (stretch.finished and done_s <= stretch.reached_s):
        join_between(store, stretch.source_id, done_s, done_s + STEP_S, done_s + STEP_S + HINDSIGHT_S)
        done_s += STEP_S
        with store.db.write() as db:
            stretches.change(db, stretch.id, joined_s=done_s)


def join_between(store: Store, source_id: int, from_s: float, to_s: float, seen_s: float) -> None:
    """Decide on the pieces that start from `from_s` to `to_s`, by what was seen up to `seen_s`."""
    _join(store, [_Span(source_id, from_s - CONTEXT_S, seen_s)], from_s - AGAIN_S, to_s, HIDDEN_S)


def join_neighbours(store: Store, source_id: int) -> None:
    """With the camera's files before and after. Whichever of two is analysed last does their seam."""
    with store.db.read() as db:
        pairs = [pair for pair in pairwise(recordings.with_neighbours(db, source_id)) if _are_comparable(db, *pair)]
    for earlier, later in pairs:
        gap_s = (later.started_at - earlier.started_at).total_seconds() - earlier.duration_s
        if -STAMP_ERROR_S <= gap_s <= HIDDEN_S:
            offset_s = -earlier.duration_s - (gap_s if gap_s > STAMP_ERROR_S else 0)
            spans = _Span(earlier.id, earlier.duration_s - CONTEXT_S, math.inf, offset_s), _Span(later.id, 0, CONTEXT_S)
            # Files whose times are guessed may be hours apart, so only someone who walks straight on is joined.
            is_guessed = "guess" in (earlier.stated_by, later.stated_by)
            _join(store, spans, -STAMP_ERROR_S, HIDDEN_S, 2 * AT_ONCE_S if is_guessed else HIDDEN_S)


def _are_comparable(db: Connection, earlier: RecordingRow, later: RecordingRow) -> bool:
    """A track has one card, so its files must be in the same collections."""
    both = earlier, later
    sizes = {(each.kind, each.width, each.height) for each in both}
    is_done = all(any(stretch.finished for stretch in stretches.of_source(db, each.id)) for each in both)
    return len(sizes) == 1 and is_done and len({joins.collections_of(db, each.id) for each in both}) == 1


def _join(store: Store, spans: Sequence[_Span], from_s: float, to_s: float, sure_gap_s: float) -> None:
    with store.db.read() as db:
        recording = recordings.get(db, spans[0].source_id)
        tables = [np.array(list(map(tuple, joins.sightings(db, *span[:3]))), float).reshape(-1, 9) for span in spans]
        for span, table in zip(spans, tables, strict=True):
            table[:, 0] += span.offset_s
        table = np.vstack(tables)
        table = table[np.lexsort((table[:, 7], table[:, 0]))]
        track, box_ids, sighting_ids = table[:, [1, 7, 8]].astype(np.int64).T
        if len(track_ids := set(track.tolist())) < 2:
            return
        held, closed = _worked_on(db, spans, track_ids)
    clothes = cache(partial(outfits.of_track, store))

    def unlike(one: int, other: int) -> float | None:
        ours, theirs = clothes(one), clothes(other)
        return None if ours is None or theirs is None else clothing.distance(ours[None], theirs[None]).item()

    seen = Sightings(table[:, 0], table[:, 3:7], table[:, 2], track)
    limits = Limits(from_s, to_s, held, closed, sure_gap_s, spans[-1].to_s - HIDDEN_S)
    joined = join(seen, (recording.width, recording.height), unlike, limits)
    if joined.links or (joined.track != track).any():
        with store.db.write() as db:
            _store(db, spans, seen, box_ids, sighting_ids, joined)


def _worked_on(db: Connection, spans: Sequence[_Span], track_ids: set[int]) -> tuple[set[int], set[int]]:
    """The tracks that no box may leave, and those that none may join."""
    held = reruns.judged(db, track_ids).union(*(joins.split_between(db, *span[:3]) for span in spans))
    judged = [lead for lead in joins.leads(db, held) if lead.state != "waiting"]
    return held, {lead.track for lead in judged} - {lead.track for lead in judged if lead.state == "confirmed"}


def _store(
    db: Connection,
    spans: Sequence[_Span],
    seen: Sightings,
    box_ids: NDArray[np.int64],
    sighting_ids: NDArray[np.int64],
    joined: Joined,
) -> None:
    """A reviewer may have judged some of the tracks meanwhile. Those are left as they are."""
    held, closed = _worked_on(db, spans, set(seen.track.tolist()))
    moves = (joined.track != seen.track) & ~np.isin(seen.track, list(held)) & ~np.isin(joined.track, list(closed))
    boxes, sightings = (
        dict(zip(ids[moves & (ids != 0)].tolist(), joined.track[moves & (ids != 0)].tolist(), strict=True))
        for ids in (box_ids, sighting_ids)
    )
    within = spans[0].source_id if len(spans) == 1 else None
    for ends, later, time_s in ((joined.heads, False, spans[0].from_s), (joined.tails, True, spans[-1].to_s)):
        for track, target in ((track, int(joined.track[row])) for track, row in ends.items() if moves[row]):
            boxes = dict.fromkeys(joins.box_ids_outside(db, track, within, time_s, later), target) | boxes
            if later:
                joins.hand_over(db, track, target)
            else:
                sightings |= dict.fromkeys(joins.sighting_ids_before(db, track, time_s), target)
    joins.move_sightings(db, sightings)
    _move_boxes(db, boxes, held, seen, box_ids)

    def box_near(row: int) -> int:
        """A live sighting has none of its own."""
        rows = np.flatnonzero((seen.track == seen.track[row]) & (box_ids != 0))
        return int(box_ids[row] or (box_ids[rows[np.abs(rows - row).argmin()]] if len(rows) else 0))

    joins.keep_links(db, {(box_near(link.earlier), box_near(link.later)): link.cost for link in joined.links})


def _move_boxes(
    db: Connection, targets: dict[int, int], held: set[int], seen: Sightings, box_ids: NDArray[np.int64]
) -> None:
    """A track that was worked on has a history, in which a newcomer takes the part of the nearest of its boxes."""
    rows = reruns.boxes_by_id(db, targets)
    reruns.carry(db, [(box, targets[box.id]) for box in rows if targets[box.id] not in held])
    moves: list[Move] = []
    for target in held.intersection(targets.values()):
        own = {*box_ids[seen.track == target].tolist(), *(lead.id for lead in joins.leads(db, [target]))}
        anchors = [box for box in reruns.boxes_by_id(db, own) if box.shown and box.track == target and not box.part]
        taken = {box.frame_id for box in anchors}
        for box in sorted((box for box in rows if targets[box.id] == target and anchors), key=lambda box: -box.score):
            anchor = min(anchors, key=lambda each: abs(each.taken_at - box.taken_at))
            moves.append((box, anchor, box.frame_id not in taken and box.frame_state != "complete"))
            taken |= {box.frame_id} if box.shown else set()
    move(db, moves)
