"""Which passes a picture gets. Each shows where the next, closer one is worth its cost."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Flag, auto

import numpy as np
from numpy.typing import NDArray

from detector import detail as levels
from detector.people import People
from detector.search import hints
from detector.search.observations import Look, Search, look_in_all
from detector.search.regions import JOINED_TO_FIND, JOINED_TO_SAVE, plan_regions
from detector.search.stillness import Stillness
from detector.search.tiling import plan_sheets, plan_tiles, plan_whole
from models.engines.engine import Engine


class Shortcut(Flag):
    """What `auto` leaves out. They can be switched off to measure what each costs."""

    NONE = 0
    CLOSE_UP = auto()  # A close-up is not tiled.
    HINTS = auto()  # Only the places with a hint are enlarged.
    STILLNESS = auto()  # A tile of a video that has not changed keeps its boxes.
    ALL = CLOSE_UP | HINTS | STILLNESS


def find_people(engine: Engine, rgb: NDArray[np.uint8], detail: str, shortcuts: Shortcut = Shortcut.ALL) -> People:
    """The people in an HxWx3 picture, best first, with boxes clipped to it. Nothing else bears on the result."""
    search = Search(rgb)
    size_wh = search.size_wh

    def look(plan: list[Look], floor: float = levels.HINT_FLOOR) -> None:
        look_in_all(engine, [search], [plan], floor)

    whole = levels.whole_scale(size_wh, detail)
    look(_whole(size_wh, whole))
    if detail not in ("auto", "finest"):
        return search.people()
    if detail == "auto" and Shortcut.CLOSE_UP in shortcuts and levels.is_close_up(search.people(), size_wh):
        # A second look at twice the size must show nobody small in the background.
        if (second := min(2 * whole, levels.ENLARGEMENT)) > whole:
            look(_everywhere(engine, size_wh, second))
        if levels.is_close_up(people := search.people(), size_wh):
            return people
    look(_survey(engine, search, whole))
    if whole < levels.ENLARGEMENT * levels.NEAR and levels.ENLARGEMENT not in search.seen:
        # A photo too small to survey costs little more to enlarge whole.
        by_hints = detail == "auto" and Shortcut.HINTS in shortcuts and bool(levels.pyramid(whole))
        look(_enlarged(engine, search, by_hints, in_video=False))
    if whole < levels.CLOSER * levels.NEAR:
        look(_closer(engine, search, detail), levels.FLOOR)
    return search.people()


def find_in_frames(
    engine: Engine, frames: Sequence[NDArray[np.uint8]], detail: str, shortcuts: Shortcut = Shortcut.ALL
) -> list[People]:
    """The people in each frame of a video. The tiles of all the frames go to the engine together."""
    searches = [Search(rgb) for rgb in frames]
    if not searches:
        return []
    size_wh = searches[0].size_wh
    if any(search.size_wh != size_wh for search in searches):
        raise ValueError("Frames that are searched together must be of one size.")
    shortcuts = shortcuts if detail == "auto" else Shortcut.NONE
    stillness = Stillness(frames) if Shortcut.STILLNESS in shortcuts and len(frames) > 1 else None

    def look(plan_for: Callable[[Search], list[Look]], floor: float = levels.FLOOR) -> None:
        look_in_all(engine, searches, [plan_for(search) for search in searches], floor, stillness)

    whole = levels.whole_scale(size_wh, detail)
    if detail in ("auto", "finest"):
        look(lambda search: _whole(size_wh, whole) + _survey(engine, search, whole), levels.HINT_FLOOR)
        if whole < levels.ENLARGEMENT * levels.NEAR:
            look(lambda search: _enlarged(engine, search, Shortcut.HINTS in shortcuts, in_video=True))
    else:
        finer = _everywhere(engine, size_wh, 1) if detail == levels.NATIVE and whole < 1 else []
        look(lambda _: _whole(size_wh, whole) + finer)
    if detail == "finest" and whole < levels.CLOSER * levels.NEAR:
        look(lambda _: _everywhere(engine, size_wh, levels.CLOSER))
    if detail == "auto" and engine.gives_hints:
        look(lambda search: _second_look(search, levels.SECOND_LOOK, hints.doubts(search.people(), size_wh), True))
    found = [_doubt_glimpses(search.people()) for search in searches]
    return [people[people.score >= levels.VIDEO_FLOOR] for people in found]


def _whole(size_wh: tuple[int, int], scale: float) -> list[Look]:
    return [Look(scale, plan_whole(size_wh, scale), alone=True)]


def _everywhere(engine: Engine, size_wh: tuple[int, int], scale: float) -> list[Look]:
    return [Look(scale, tile, alone=True) for tile in plan_tiles(size_wh, scale, engine.tile_side)]


def _survey(engine: Engine, search: Search, whole: float) -> list[Look]:
    """Every pixel at its own size, and the coarser passes that see whole whoever a seam cuts."""
    scales = [scale for scale in levels.pyramid(whole) if scale not in search.seen]
    if not engine.gives_hints:
        return [look for scale in scales for look in _everywhere(engine, search.size_wh, scale)]
    return [Look(scale, tile) for scale in scales for tile in plan_sheets(search.size_wh, scale, levels.overlap(scale))]


def _enlarged(engine: Engine, search: Search, by_hints: bool, in_video: bool) -> list[Look]:
    scale = levels.ENLARGEMENT
    if by_hints and engine.gives_hints:
        least_score = hints.LEAST_SCORE_IN_VIDEO if in_video else hints.LEAST_SCORE
        xyxy = hints.small(search.hints(*search.seen), search.rgb, least_score)
        tiles = plan_regions(search.size_wh, scale, xyxy, JOINED_TO_SAVE if in_video else JOINED_TO_FIND)
        # Where hints are everywhere, tiles cost less than their overlapping regions.
        if sum(tile.size_wh[0] * tile.size_wh[1] for tile in tiles) < search.rgb[..., 0].size * scale**2:
            search.sought_px[scale] = hints.SMALL_PX
            return [Look(scale, tile) for tile in tiles]
    return _everywhere(engine, search.size_wh, scale)


def _closer(engine: Engine, search: Search, detail: str) -> list[Look]:
    if detail == "auto" and not levels.wants_closer_look(search.people()):
        return []
    if detail == "finest" or levels.is_small(search.size_wh):
        return _everywhere(engine, search.size_wh, levels.CLOSER)
    return _second_look(search, levels.CLOSER, hints.tiny(search.hints(max(search.seen)), search.size_wh))


def _second_look(search: Search, scale: float, xyxy: NDArray[np.float32], mirrored: bool = False) -> list[Look]:
    """These count as part of the finest pass so far, as they do not cover the picture."""
    return [Look(max(search.seen), tile, mirrored) for tile in plan_regions(search.size_wh, scale, xyxy)]


def _doubt_glimpses(people: People) -> People:
    """Halve the score of what lies mostly within much larger, clear people: a head, a bag, a half-hidden passer-by.

    Anyone who is really there shows better in another frame.
    """
    clear = people[people.score >= 0.5]
    own, other = people.xyxy[:, None], clear.xyxy[None]
    shared = (np.minimum(own[..., 2:], other[..., 2:]) - np.maximum(own[..., :2], other[..., :2])).clip(0).prod(axis=2)
    covered = (shared * (clear.size > 1.7 * people.size[:, None])).sum(axis=1)
    is_glimpse = covered > 0.45 * (people.xyxy[:, 2:] - people.xyxy[:, :2]).prod(axis=1)
    people = replace(people, score=np.where(is_glimpse, people.score / 2, people.score))
    return people[np.argsort(-people.score, kind="stable")]
