"""Join the tracker's pieces into people, with hindsight.

1. A piece that lies on a stronger one, and is brief or faint beside it, is a part of that person: a head coming in, a
   leg going out, a second box.
2. The end of a piece is linked to the start of a later one, by place, speed, size and clothing. A link is made only if
   it is good, has no close rival, and the person did not leave the picture in between. The others are asked about.
3. Step 1 is done again, as the links now say where people were while they were hidden. Small, faint boxes
   may now be an arm's length off, which earlier would have blurred the ends.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.tracking.paths import Path, Sightings

HIDDEN_S = 10.0  # The longest that someone is taken to be behind something.
OVERLAP_S = 1.0  # For this long, a person's old piece and new piece may both have boxes.
AT_ONCE_S = 0.6
LONGEST_STEP_S = 0.5  # The most time that one box is evidence for.
# Evidence is score times seconds.
BRIEF = 1.0
LEAST_TO_LINK = 0.3
CLEAR_SCORE = 0.5
ON_PERSON, ON_TOP = 0.5, 0.75  # Shares of a box.
# Standard deviations. Places are in sizes of the person, and a size is a logarithm.
PLACE_ERROR, WANDER, SIZE_ERROR, CLOTHING_ERROR = 0.2, 0.2, 0.25, 0.15
FASTEST = 3.0  # Sizes a second.
# A link's cost is the sum of its squared errors.
SURE_COST, DOUBT_COST, MARGIN = 9.0, 12.0, 2.0
RETURN_COST = 6.0  # Up to here, someone who came in may be someone who went out.
UNKNOWN_CLOTHES = 0.4  # As strangers' often are, so that only the very best link is made without them.

Rows = NDArray[np.intp]
# How unlike the clothes of two tracks are, from 0 to 1, or None if that is not known.
Unlike = Callable[[int, int], float | None]


class Link(NamedTuple):
    """Rows: the last of one piece and the first of another."""

    earlier: int
    later: int
    cost: float


@dataclass(frozen=True)
class Limits:
    """What may be joined. Only pieces that start from `from_s` to `to_s` are decided on; the rest is context.

    No box leaves a `held` track, and none joins a `closed` one. A gap over `sure_gap_s` is only asked about.
    Up to `settled_s`, no link is still to come.
    """

    from_s: float = -np.inf
    to_s: float = np.inf
    held: Collection[int] = ()
    closed: Collection[int] = ()
    sure_gap_s: float = HIDDEN_S
    settled_s: float = np.inf


@dataclass
class Joined:
    """`track` has each row's. `links` has those that were made, and those in doubt.

    What a track has after these sightings goes where its row in `tails` went, and what it has before, as in `heads`.
    """

    track: NDArray[np.int64]
    links: list[Link] = field(default_factory=list)
    heads: dict[int, int] = field(default_factory=dict)
    tails: dict[int, int] = field(default_factory=dict)


def join(seen: Sightings, size_wh: tuple[int, int], unlike: Unlike, limits: Limits) -> Joined:
    pieces = _Pieces(seen, size_wh, limits)
    pieces.absorb(loosely=False)
    pieces.link(unlike)
    pieces.absorb(loosely=True)
    return pieces.joined


class _Pieces:
    """A post keeps its number over any gap, so a track is cut into pieces where it was long unseen."""

    def __init__(self, seen: Sightings, size_wh: tuple[int, int], limits: Limits) -> None:
        self._seen, self._size_wh, self._limits = seen, size_wh, limits
        self.joined = Joined(seen.track.copy())
        times, frame_of = np.unique(seen.time_s, return_inverse=True)
        steps_s = np.gradient(times) if len(times) > 1 else np.full(len(times), LONGEST_STEP_S)
        self._evidence = seen.score * np.minimum(steps_s, LONGEST_STEP_S)[frame_of]
        order = np.argsort(seen.track, kind="stable")
        order = order[~np.isin(seen.track[order], list(limits.closed))]
        cuts = (np.diff(seen.track[order]) != 0) | (np.diff(seen.time_s[order]) > HIDDEN_S)
        runs = np.split(order, np.flatnonzero(cuts) + 1)
        self._paths = [Path(seen, rows, size_wh) for rows in runs if len(rows)]

    def _track(self, path: Path) -> int:
        return int(self.joined.track[path.rows[0]])

    def _weight(self, path: Path) -> float:
        return float(self._evidence[path.spine].sum())

    def _is_held(self, path: Path) -> bool:
        return self._track(path) in self._limits.held

    def _is_due(self, path: Path) -> bool:
        return self._limits.from_s <= path.first_s <= self._limits.to_s

    def _with(self, host: Path, rows: Rows) -> Path:
        self.joined.track[rows] = self._track(host)
        return Path(self._seen, np.concatenate([host.rows, rows]), self._size_wh)

    def absorb(self, loosely: bool) -> None:
        """The strongest first, so that a piece is compared with those that will last."""
        kept: list[Path] = []
        # For each that is kept: x, y and time, at their least and at their most.
        bounds = np.zeros((len(self._paths), 2, 3))
        for path in sorted(self._paths, key=lambda path: (not self._is_held(path), -self._weight(path))):
            rest, (least, most) = path.rows, path.bounds
            if self._is_due(path) and not self._is_held(path):
                meets = (bounds[: len(kept), 0] <= most) & (bounds[: len(kept), 1] >= least)
                # Someone clear who passes a faint post is no part of it.
                hosts = [each for each in np.flatnonzero(meets.all(axis=1)) if kept[each].best > 0.8 * path.best]
                hosts = [each for each in hosts if kept[each].passes(path)]
                for index, rows in self._shared_out(path, [kept[each] for each in hosts], loosely):
                    host = kept[hosts[index]] = self._with(kept[hosts[index]], rows)
                    bounds[hosts[index]], rest = host.surroundings, np.setdiff1d(rest, rows)
            if len(rest):
                kept.append(path if len(rest) == len(path.rows) else Path(self._seen, rest, self._size_wh))
                bounds[len(kept) - 1] = kept[-1].surroundings
        self._paths = kept

    def _shared_out(self, path: Path, hosts: list[Path], loosely: bool) -> list[tuple[int, Rows]]:
        """The rows that go to each of the hosts."""
        if not hosts:
            return []
        evidence = self._evidence[path.rows]
        is_slight = self._weight(path) < BRIEF and path.best < CLEAR_SCORE
        loosely = loosely and is_slight and path.first_s <= self._limits.settled_s
        time_s, xyxy = self._seen.time_s[path.rows], self._seen.xyxy[path.rows]
        cover = np.stack([host.covers(time_s, xyxy, loosely) for host in hosts])
        shares = cover @ evidence / evidence.sum()
        if shares[best := int(shares.argmax())] >= ON_PERSON and self._is_part(path, hosts[best], shares[best]):
            return [(best, path.rows)]
        # A faint piece may have hopped from one person to another.
        if self._weight(path) >= BRIEF or cover.max(axis=0) @ evidence < ON_PERSON * evidence.sum():
            return []
        chosen = np.where(cover.max(axis=0) >= ON_PERSON / 2, cover.argmax(axis=0), -1)
        return [(index, path.rows[chosen == index]) for index in sorted(set(chosen.tolist()) - {-1})]

    def _is_part(self, path: Path, host: Path, share: float) -> bool:
        """Two people who walk one behind the other both have clear boxes, time after time."""
        both, theirs = np.isin(path.time_s, host.time_s), np.interp(path.time_s, host.time_s, host.score)
        stands_alone = self._weight(path) >= BRIEF and path.best >= CLEAR_SCORE
        if stands_alone and (share < ON_TOP or theirs.sum() < path.score.sum() / 2):
            return False
        if self._evidence[path.spine[both]].sum() < BRIEF or path.score[both].sum() < theirs[both].sum() / 2:
            return True
        return share >= ON_TOP and path.best < CLEAR_SCORE and path.end.size > host.end.size / 2

    def link(self, unlike: Unlike) -> None:
        """The best first."""
        paths = [path for path in self._paths if self._weight(path) >= LEAST_TO_LINK]
        costs = self._costs(paths, unlike)
        now = dict(zip(self._paths, self._paths, strict=True))
        ended, begun = set(), set()
        for (earlier, later), cost in sorted(costs.items(), key=lambda item: item[1]):
            if earlier in ended or later in begun or not self._is_due(later):
                continue
            ended.add(earlier)
            begun.add(later)
            first, second = now[earlier], now[later]
            if self._track(first) == self._track(second):
                continue
            if (stayed := self._stayed(earlier, later)) or cost < RETURN_COST:
                self.joined.links.append(Link(earlier.core.end.row, later.core.start.row, cost))
            # Pieces that follow each other are no rivals: they may all be one person.
            rivals = (
                other_cost
                for (one, other), other_cost in costs.items()
                if (one is earlier and other is not later and other.core.overlaps(later.core))
                or (other is later and one is not earlier and one.core.overlaps(earlier.core))
            )
            is_sure = stayed and cost < min(SURE_COST, min(rivals, default=np.inf) - MARGIN)
            if is_sure and not (self._is_held(first) and self._is_held(second)):
                whole = self._merged(first, second)
                now = {piece: whole if path in (first, second) else path for piece, path in now.items()}
        self._paths = list(dict.fromkeys(now.values()))

    def _stayed(self, earlier: Path, later: Path) -> bool:
        """Whoever comes in where another has just gone out is often someone else."""
        gap_s = later.first_s - earlier.last_s
        at_door = any(end.is_at_door for end in (earlier.end, earlier.core.end, later.start, later.core.start))
        return gap_s <= (AT_ONCE_S if at_door else self._limits.sure_gap_s)

    def _merged(self, earlier: Path, later: Path) -> Path:
        if self._is_held(later):
            self.joined.heads[self._track(earlier)] = earlier.start.row
            return self._with(later, earlier.rows)
        self.joined.tails[self._track(later)] = later.end.row
        return self._with(earlier, later.rows)

    def _costs(self, paths: list[Path], unlike: Unlike) -> dict[tuple[Path, Path], float]:
        """Of every link that is at least worth asking about."""
        costs, firsts = {}, np.array([path.core.first_s for path in paths])
        for earlier in paths:
            gaps_s = firsts - earlier.core.last_s
            for index in np.flatnonzero(
                (gaps_s >= -OVERLAP_S) & (gaps_s <= HIDDEN_S) & (firsts > earlier.core.first_s)
            ):
                later = paths[index]
                if later.core.last_s > earlier.core.last_s and (cost := _misfit(earlier.core, later.core)) < DOUBT_COST:
                    clothes = unlike(self._track(earlier), self._track(later))
                    cost += ((UNKNOWN_CLOTHES if clothes is None else clothes) / CLOTHING_ERROR) ** 2
                    if cost < DOUBT_COST:
                        costs[earlier, later] = cost
        return costs


def _misfit(earlier: Path, later: Path) -> float:
    """While hidden, a person walks on, stands still, or does something between the two."""
    end, start = earlier.end, later.start
    gap_s, size, step = later.first_s - earlier.last_s, max(end.size, start.size), start.centre - end.centre
    if np.hypot(*step) > size * (1 + FASTEST * abs(gap_s)):
        return np.inf
    walk = (end.outward - start.outward) / 2 * gap_s
    off = np.hypot(*(step - walk * np.clip(step @ walk / (walk @ walk + 1e-9), 0, 1))) / size
    error = PLACE_ERROR + WANDER * max(gap_s, 0) ** 0.5
    growth = np.log(start.size / end.size)
    return float((off / error) ** 2 + 2 * np.log(error / PLACE_ERROR) + (growth / SIZE_ERROR) ** 2)
