"""Sliced inference, coarse to fine. A pass runs the network at one scale, and shows where a finer one will pay.

1. The whole picture is run at once. The details "640", "1280" and "standard" end here.
2. A close-up, where everyone seen is large, gets one pass at twice that scale. If it shows nobody small, "auto" ends.
3. The pyramid: tiles of every pixel at 1x, and coarser passes for people who are too large for the tiles' overlap.
4. The regions around hints are enlarged 2x. A hint is a small box that may score far too little to propose, or a speck
   that stands out (`hints`). "finest", a small photo and a network that gives no hints get all of the picture at 2x.
5. Where nobody is clearly seen or many are tiny, the likeliest tiny boxes are run at 3x. "finest" and a small photo
   get all of the picture at 3x.
6. The boxes of all passes become one box a person (`merging`).

Video at "auto" takes steps 1, 3, 4 and 6, with a mirrored 2.5x patch around each small, doubtful box in place of 5.
From a fixed camera, only what has changed (`scene`) gets these passes (`motion`).

These would save time, but lose too many of the smallest people: skipping calm tiles, a pyramid from 0.9x, leaving out
the network's coarse levels, a cheaper activation than SiLU, enlarging a small photo 3x around hints only, and a
pyramid from 0.6x where everyone seen is large.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Flag, auto
from functools import partial

import numpy as np
from numpy.typing import NDArray

from detector.boxes import area, intersection
from detector.detail import (
    CLOSER,
    ENLARGEMENT,
    FLOOR,
    HINT_FLOOR,
    NATIVE,
    NEAR,
    OVERLAP,
    RECHECK_SCALE,
    VIDEO_FLOOR,
    Detail,
    is_close_up,
    is_small,
    overlap,
    pyramid,
    wants_closer_pass,
    whole_scale,
)
from detector.people import People
from detector.search import hints, motion
from detector.search.observations import PlannedTile, Search, run_plans
from detector.search.regions import JOINED_TO_FIND, JOINED_TO_SAVE, plan_areas, plan_regions
from detector.search.scene import Change, Scene
from detector.search.tiling import Tile, plan_sheets, plan_tiles, plan_whole
from models.engines.engine import Engine


class Shortcut(Flag):
    """What `auto` leaves out. They can be switched off to measure what each costs."""

    NONE = 0
    CLOSE_UP = auto()  # A close-up is not tiled.
    HINTS = auto()  # Only the places with a hint are enlarged.
    STILLNESS = auto()  # Only what has changed in a video is searched again.
    ALL = CLOSE_UP | HINTS | STILLNESS


def find_people(engine: Engine, rgb: NDArray[np.uint8], detail: Detail, shortcuts: Shortcut = Shortcut.ALL) -> People:
    """The people in an HxWx3 picture, best first, with boxes clipped to it. Nothing else bears on the result."""
    search = Search(rgb)
    size_wh = search.size_wh

    def run(plan: list[PlannedTile], floor: float = HINT_FLOOR) -> None:
        run_plans(engine, [search], [plan], floor)

    whole = whole_scale(size_wh, detail)
    run(_whole_pass(size_wh, whole))
    if detail not in ("auto", "finest"):
        return search.people()
    if detail == "auto" and Shortcut.CLOSE_UP in shortcuts and is_close_up(search.people(), size_wh):
        # A second pass at twice the size must show nobody small in the background.
        if (second := min(2 * whole, ENLARGEMENT)) > whole:
            run(_tiled_pass(engine, size_wh, second))
        if is_close_up(people := search.people(), size_wh):
            return people
    run(_pyramid_passes(engine, search, whole))
    if whole < ENLARGEMENT * NEAR and ENLARGEMENT not in search.seen:
        # A photo too small for the pyramid costs little more to enlarge whole.
        by_hints = detail == "auto" and Shortcut.HINTS in shortcuts and bool(pyramid(whole))
        run(_enlarged_pass(engine, search, by_hints, in_video=False))
    if whole < CLOSER * NEAR:
        run(_closer_pass(engine, search, detail), FLOOR)
    return search.people()


def find_in_frames(
    engine: Engine,
    frames: Sequence[NDArray[np.uint8]],
    detail: Detail,
    shortcuts: Shortcut = Shortcut.ALL,
    scene: Scene | None = None,
) -> list[People]:
    """The people in each frame of a video. `scene` is what earlier calls have seen of the same camera."""
    if not frames:
        return []
    size_wh, *other_sizes = {Search(rgb).size_wh for rgb in frames}
    if other_sizes:
        raise ValueError("Frames that are searched together must be of one size.")
    find = partial(_search_frames, engine, detail, detail == "auto" and Shortcut.HINTS in shortcuts)
    # A network that gives no hints must be shown whole tiles.
    if detail in ("auto", NATIVE) and Shortcut.STILLNESS in shortcuts and engine.gives_hints:
        # Where one pass shows all of a frame anyway, what it sees is worth more than what is remembered.
        is_one_pass = whole_scale(size_wh, detail) >= (1 if detail == NATIVE else ENLARGEMENT * NEAR)
        found = (scene or Scene()).follow(frames, find, in_parts=not is_one_pass)
    else:
        found = find(frames, [None] * len(frames))
    return [people[people.score >= VIDEO_FLOOR] for people in map(_fragments_discounted, found)]


def _search_frames(
    engine: Engine,
    detail: Detail,
    by_hints: bool,
    frames: Sequence[NDArray[np.uint8]],
    changes: Sequence[Change | None],
) -> list[People]:
    """The tiles of all the frames go to the engine together."""
    searches = [Search(rgb) for rgb in frames]
    size_wh = searches[0].size_wh

    def run(plan_for: Callable[[Search, Change | None], list[PlannedTile]], floor: float = FLOOR) -> None:
        run_plans(engine, searches, list(map(plan_for, searches, changes)), floor)

    whole, enlarges = whole_scale(size_wh, detail), detail in ("auto", "finest")
    floor = HINT_FLOOR if enlarges else FLOOR
    run(lambda search, change: _first_pass(search, change if enlarges else None, whole), floor)
    for scale in pyramid(whole) if enlarges else [1.0] if detail == NATIVE and whole < 1 else []:
        run(partial(_survey_pass, engine, scale, enlarges), floor)
    if enlarges and whole < ENLARGEMENT * NEAR:
        run(lambda search, change: _enlarged_pass(engine, search, by_hints, True, change))
    if detail == "finest" and whole < CLOSER * NEAR:
        run(lambda *_: _tiled_pass(engine, size_wh, CLOSER))
    if detail == "auto" and engine.gives_hints:
        run(_recheck_pass)
    return [search.people() for search in searches]


def _whole_pass(size_wh: tuple[int, int], scale: float) -> list[PlannedTile]:
    return [PlannedTile(scale, plan_whole(size_wh, scale), alone=True)]


def _first_pass(search: Search, change: Change | None, scale: float) -> list[PlannedTile]:
    """Where a frame's changes are few and small, wide views of them stand in for the whole."""
    if change and scale < 1:
        tiles = plan_areas(search.size_wh, scale, motion.surroundings(change), OVERLAP)
        if tiles and _are_cheaper(tiles, search, scale / 2**0.5):
            return [PlannedTile(scale, tile) for tile in tiles]
    return _whole_pass(search.size_wh, scale)


def _tiled_pass(engine: Engine, size_wh: tuple[int, int], scale: float) -> list[PlannedTile]:
    return [PlannedTile(scale, tile, alone=True) for tile in plan_tiles(size_wh, scale, engine.tile_side)]


def _pyramid_passes(engine: Engine, search: Search, whole: float) -> list[PlannedTile]:
    """Every pixel at its own size, and the coarser passes that see whole whoever a seam cuts."""
    scales = [scale for scale in pyramid(whole) if scale not in search.seen]
    return [tile for scale in scales for tile in _survey_pass(engine, scale, True, search, None)]


def _survey_pass(
    engine: Engine, scale: float, enlarges: bool, search: Search, change: Change | None
) -> list[PlannedTile]:
    """One pass of the pyramid. Unless another `enlarges` those whom its seams cut, its tiles overlap more."""
    shared = overlap(scale) if enlarges else OVERLAP
    if change:
        tiles = plan_areas(search.size_wh, scale, motion.to_survey(search, change, scale), shared)
        if _are_cheaper(tiles, search, scale):
            search.shown[scale] = np.array([tile.xyxy for tile in tiles], np.float32).reshape(-1, 4)
            search.seen.setdefault(scale, [])
            return [PlannedTile(scale, tile) for tile in tiles]
    if not (engine.gives_hints and enlarges):
        return _tiled_pass(engine, search.size_wh, scale)
    return [PlannedTile(scale, tile) for tile in plan_sheets(search.size_wh, scale, shared)]


def _enlarged_pass(
    engine: Engine, search: Search, by_hints: bool, in_video: bool, change: Change | None = None
) -> list[PlannedTile]:
    scale = ENLARGEMENT
    if by_hints and engine.gives_hints:
        least_score = hints.LEAST_SCORE_IN_VIDEO if in_video else hints.LEAST_SCORE
        if change:
            xyxy = motion.to_enlarge(search, change)
        else:
            xyxy = hints.small(search.hints(*search.seen), search.rgb, least_score)
        tiles = plan_regions(search.size_wh, scale, xyxy, JOINED_TO_SAVE if in_video else JOINED_TO_FIND)
        if _are_cheaper(tiles, search, scale):
            search.sought_px[scale] = hints.SMALL_PX
            return [PlannedTile(scale, tile) for tile in tiles]
    return _tiled_pass(engine, search.size_wh, scale)


def _are_cheaper(regions: list[Tile], search: Search, scale: float) -> bool:
    """Where there is something everywhere, tiles cost less than overlapping regions."""
    return sum(tile.size_wh[0] * tile.size_wh[1] for tile in regions) < search.rgb[..., 0].size * scale**2


def _recheck_pass(search: Search, change: Change | None) -> list[PlannedTile]:
    people = motion.to_recheck(search, change) if change else search.people()
    return _region_pass(search, RECHECK_SCALE, hints.doubts(people, search.size_wh), mirrored=True)


def _closer_pass(engine: Engine, search: Search, detail: Detail) -> list[PlannedTile]:
    if detail == "auto" and not wants_closer_pass(search.people()):
        return []
    if detail == "finest" or is_small(search.size_wh):
        return _tiled_pass(engine, search.size_wh, CLOSER)
    return _region_pass(search, CLOSER, hints.tiny(search.hints(max(search.seen)), search.size_wh))


def _region_pass(search: Search, scale: float, xyxy: NDArray[np.float32], mirrored: bool = False) -> list[PlannedTile]:
    """These count as part of the finest pass so far, as they do not cover the picture."""
    return [PlannedTile(max(search.seen), tile, mirrored) for tile in plan_regions(search.size_wh, scale, xyxy)]


def _fragments_discounted(people: People) -> People:
    """Halve the score of what lies mostly within much larger, clear people: a head, a bag, a half-hidden passer-by.

    Anyone who is really there shows better in another frame.
    """
    clear = people[people.score >= 0.5]
    covered = (intersection(people.xyxy, clear.xyxy) * (clear.size > 1.7 * people.size[:, None])).sum(axis=1)
    is_fragment = covered > 0.45 * area(people.xyxy)
    people = replace(people, score=np.where(is_fragment, people.score / 2, people.score))
    return people[np.argsort(-people.score, kind="stable")]
