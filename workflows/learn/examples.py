"""A collection's verdicts as training examples. Most frames are half-checked, so unjudged ground is not trusted."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection, Row

from base import files
from detector.boxes import area, intersection
from detector.crops import Pixels
from detector.search.tiling import plan_tiles
from storage.queries import learning, sources
from storage.queries.filters import Filter
from storage.queries.labels import verified
from storage.schema import Corners, corners_of
from storage.schema.rows import FrameRow
from storage.store import Store
from training.evaluation.held_out import HeldOutVerdict
from training.examples import Example, Xyxy, as_xyxy
from workflows.labelled.pictures import key_of, spread
from workflows.labelled.verified import left_out_areas, read_frame
from workflows.review import outlook, ranking
from workflows.video import zones

HELD_OUT_SHARE = 0.15
MOST_FRAMES = 400
FRAMES_A_TRACK = 6
# Of a larger picture only the tiles with a verdict are kept, so that all fit in memory and each is decoded once.
MOST_WHOLE_PIXELS = 2_200_000
TILE_SIDE = 640
# People come in groups, and the model has missed some of them. So this much ground around a box is not taught.
AROUND_PEOPLE_PX = 8
AROUND_UNJUDGED_PX = 4
# A rejected box that shares this much with a person is a repeat or a poor fit, and no false alarm.
ON_A_PERSON = 0.3
# Unjudged boxes this likely are taught as people too. Their number is capped, or each round would feed on the last.
LIKELY_CHANCE = 0.6
LIKELY_FOR_EACH_CONFIRMED = 1.5

_Tiles = tuple[tuple[int, int, int, int], ...]


@dataclass(frozen=True)
class _Frame:
    """`checked` is None for a complete frame. `held_out` has each box's corners, score, and whether it is a person."""

    frame_id: int
    key: str
    name: str
    size_wh: tuple[int, int]
    people: list[Corners]
    mistakes: list[Corners]
    ignore: list[Corners]
    checked: list[Corners] | None
    held_out: list[tuple[Corners, float, bool]]


@dataclass(frozen=True)
class Verdicts:
    """`keys` name the frames that are learnt from."""

    examples: list[Example]
    held_out: list[HeldOutVerdict]
    keys: set[str]
    people: int


def snapshot(store: Store, collection_id: int, file: Path) -> Verdicts:
    """Gathered once and kept in `file`, so that a round resumes on the same verdicts while review goes on."""
    adapter = TypeAdapter(list[_Frame])
    if not file.exists():
        likely = _likely_people(store, collection_id)
        with store.db.read() as db:
            files.write_bytes(file, adapter.dump_json(_gather(db, collection_id, likely)))
    frames = adapter.validate_json(file.read_bytes())
    examples, held_out = [], []
    for frame in frames:
        tiles = _tiles(frame)
        own = [_example(store, frame, tiles, index) for index in range(len(tiles))]
        examples += own
        for xyxy, score, is_person in frame.held_out:
            best = int(intersection(as_xyxy([xyxy]), as_xyxy(tiles)).argmax())
            held_out.append(HeldOutVerdict(own[best], as_xyxy([xyxy])[0] - tiles[best][:2] * 2, score, is_person))
    return Verdicts(examples, held_out, {frame.key for frame in frames}, sum(len(frame.people) for frame in frames))


def _is_held_out(box: Row[Any]) -> bool:
    """The same in every round, and for all of a track. A drawn box is never: it has the most to teach."""
    return bool(box.run_id) and (box.track or box.id) * (5**0.5 - 1) / 2 % 1 < HELD_OUT_SHARE


def _likely_people(store: Store, collection_id: int) -> dict[int, int]:
    """Pseudo-labels, each with its frame: the unjudged boxes that the learned order would show next."""
    with store.db.read() as db:
        confirmed = learning.count_judged(db, collection_id).get("confirmed", 0)
    estimates = ranking.estimate(store, outlook.waiting_in(Filter(collection_id)), (), np.positive)
    best = np.argsort(-estimates.chance)[: round(LIKELY_FOR_EACH_CONFIRMED * confirmed)]
    boxes = estimates.boxes[best[estimates.chance[best] >= LIKELY_CHANCE]]
    return {box_id: frame for box_id, frame, model in boxes[["id", "frame", "model"]].tolist() if model}


def _gather(db: Connection, collection_id: int, likely: Mapping[int, int]) -> list[_Frame]:
    chosen = _frame_ids(db, collection_id)
    chosen += spread(sorted(set(likely.values()) - set(chosen)), min(len(chosen), MOST_FRAMES - len(chosen)))
    frames = sources.frames_by_id(db, chosen)
    boxes, cells = defaultdict(list), defaultdict(list)
    for box in learning.boxes_of(db, frames):
        boxes[box.frame_id].append(box)
    for cell in learning.checked_cells(db, frames):
        cells[cell.frame_id].append(corners_of(cell))
    zones_of = cache(partial(zones.of_camera, db))
    return [
        _frame(frames[key], boxes[key], cells[key], likely, zones_of(origin.camera_id) if origin.camera_id else [])
        for key, origin in sorted(verified.origins(db, frames).items())
    ]


def _frame_ids(db: Connection, collection_id: int) -> list[int]:
    """Photos with a verdict, and a few frames of each judged track, whose others are much like them."""
    by_card = defaultdict(list)
    for box in learning.judged_places(db, collection_id):
        by_card[box.track, None if box.track else box.id].append(box)
    best = {box.frame_id for card in by_card.values() for box in card if box.lead}
    more = {box.frame_id for card in by_card.values() for box in spread(card, FRAMES_A_TRACK)}
    chosen = spread(sorted(best | set(learning.checked_frames(db, collection_id, MOST_FRAMES // 4))), MOST_FRAMES)
    return chosen + spread(sorted(more - set(chosen)), MOST_FRAMES - len(chosen))


def _frame(
    frame: FrameRow,
    boxes: Sequence[Row[Any]],
    cells: list[Corners],
    likely: Collection[int],
    drawn: Collection[zones.Zone],
) -> _Frame:
    size_wh, is_complete = (frame.width, frame.height), frame.state == "complete"
    xyxy = as_xyxy(map(corners_of, boxes))
    state = np.array([box.state for box in boxes], str)
    held, loose = (np.array([bool(rule(box)) for box in boxes], bool) for rule in (_is_held_out, lambda box: box.loose))
    confirmed = state == "confirmed"
    mistaken = (state == "rejected") & ~_shares(xyxy, xyxy[confirmed], ON_A_PERSON)
    settled = np.concatenate([xyxy[state != "waiting"], as_xyxy(cells)])
    presumed = np.isin([box.id for box in boxes], list(likely)) & ~held & ~_shares(xyxy, settled, ON_A_PERSON)
    people, mistakes = xyxy[(confirmed & ~held & ~loose) | presumed], xyxy[mistaken & ~held]
    checked = np.concatenate([mistakes, as_xyxy(cells)])
    unknown = xyxy[(state == "unsure") | (confirmed & (held | loose)) | (mistaken & held)]
    ignore = [_grown(unknown, AROUND_UNJUDGED_PX), as_xyxy(left_out_areas(drawn, size_wh))]
    if not is_complete:
        unjudged = xyxy[(state == "waiting") & ~_shares(xyxy, checked, ON_A_PERSON)]
        in_the_open = people[~_shares(people, as_xyxy(cells), ON_A_PERSON)]
        ignore += [_grown(unjudged, AROUND_UNJUDGED_PX), _grown(in_the_open, AROUND_PEOPLE_PX)]
    tested = np.flatnonzero(held & (confirmed | mistaken)).tolist()
    return _Frame(
        frame_id=frame.id,
        key=key_of(frame.sha256, frame.number),
        name=frame.name,
        size_wh=size_wh,
        people=_listed(people),
        mistakes=_listed(mistakes),
        ignore=_listed(np.concatenate(ignore)),
        checked=None if is_complete else _listed(checked),
        held_out=[
            (corners_of(boxes[row]), boxes[row].score, bool(confirmed[row])) for row in tested if boxes[row].lead
        ],
    )


def _listed(xyxy: Xyxy) -> list[Corners]:
    return [(x1, y1, x2, y2) for x1, y1, x2, y2 in xyxy.tolist()]


def _grown(xyxy: Xyxy, margin: float) -> Xyxy:
    return xyxy + np.array([-margin, -margin, margin, margin], np.float32)


def _shares(these: Xyxy, those: Xyxy, least: float) -> Any:
    """Whether this much of each of these lies in one of those."""
    return intersection(these, those).max(axis=1, initial=0) > least * area(these)


def _tiles(frame: _Frame) -> _Tiles:
    width, height = frame.size_wh
    if width * height <= MOST_WHOLE_PIXELS:
        return ((0, 0, width, height),)
    tiles = [tile.xyxy for tile in plan_tiles(frame.size_wh, 1, TILE_SIDE)]
    judged = as_xyxy([*frame.people, *frame.mistakes, *(frame.checked or ()), *(each[0] for each in frame.held_out)])
    # One more, for ground where nothing was proposed.
    wanted = {*intersection(judged, as_xyxy(tiles)).argmax(axis=1).tolist(), frame.frame_id % len(tiles)}
    return tuple(tiles[index] for index in sorted(wanted))


def _example(store: Store, frame: _Frame, tiles: _Tiles, index: int) -> Example:
    left, top, right, bottom = tile = tiles[index]

    def inside(boxes: list[Corners]) -> Xyxy:
        xyxy = as_xyxy(boxes)
        return xyxy[_shares(xyxy, as_xyxy([tile]), 0)] - np.array([left, top] * 2, np.float32)

    pixels = partial(_tile_pixels, store.folder, frame.frame_id, tiles, index)
    checked = None if frame.checked is None else inside(frame.checked)
    people, ignore, mistakes = map(inside, (frame.people, frame.ignore, frame.mistakes))
    return Example(frame.name, frame.key, 0, (right - left, bottom - top), pixels, people, ignore, mistakes, checked)


def _tile_pixels(folder: Path, frame_id: int, tiles: _Tiles, index: int) -> Pixels:
    return _cut(folder, frame_id, tiles)[index]


@cache
def _cut(folder: Path, frame_id: int, tiles: _Tiles) -> list[Pixels]:
    rgb = read_frame(folder, frame_id)
    return [rgb[top:bottom, left:right].copy() for left, top, right, bottom in tiles]
