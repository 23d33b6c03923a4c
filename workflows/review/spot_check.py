"""When can I stop? The reviewer searches randomly drawn cells, and what they find is scaled up to the collection.

Only photos are checked. In a video one person stands in hundreds of frames, so finds there would not add up to people.
"""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from base.errors import BadRequest
from detector.boxes import Floats
from review_stats import missed
from storage.queries.boxes import candidates, spot_checks
from storage.queries.filters import Filter
from storage.schema import corners_of
from storage.store import Store
from workflows.review import outlook, ranking

# The unjudged boxes that get a learned chance. Fainter ones count as rejected ones do.
RANKED = 10_000


class Aim(NamedTuple):
    """What `missed.draw_cells` takes."""

    sizes_wh: list[tuple[int, int]]
    frames: NDArray[np.intp]
    centres: Floats
    expected: Floats


def aim(store: Store, collection_id: int) -> tuple[Sequence[Any], Aim]:
    """The collection's photos, and where the verdicts and the learned chances put the people missed in them."""
    waiting = outlook.waiting_in(Filter(collection_id, photos_only=True))
    with store.db.read() as db:
        if not (frames := spot_checks.population(db, collection_id)):
            raise BadRequest("A spot check looks at photos, and that collection has no photos.")
        rows = np.fromiter(chain.from_iterable(spot_checks.centres(db, collection_id)), float).reshape(-1, 7)
        highest = [row.id for row in candidates.highest_scoring(db, waiting, RANKED)]
    frame_ids = np.array([frame.id for frame in frames])
    rows = rows[np.isin(rows[:, 0], frame_ids)]
    frame, x, y, size, box_id, chance, is_waiting = rows.T
    ranked = ranking.estimate_these(store, waiting, highest)
    _, here, there = np.intersect1d(box_id, ranked.boxes["id"], return_indices=True)
    chance[here] = ranked.chance[there]
    sizes_wh, expected = (
        [(each.width, each.height) for each in frames],
        missed.expected_at(chance, is_waiting > 0, size),
    )
    return frames, Aim(sizes_wh, np.asarray(frame_ids.searchsorted(frame)), np.column_stack([x, y]), expected)


def start(store: Store, collection_id: int) -> None:
    """Draw new cells, in place of any earlier check of this collection."""
    # Drawing reads every box, so it stays outside the write lock.
    frames, aimed = aim(store, collection_id)
    drawn = missed.draw_cells(*aimed, np.random.default_rng())
    with store.db.write() as db:
        if not set(frames) <= set(spot_checks.population(db, collection_id)):
            raise BadRequest("A photo was deleted meanwhile. Start again.")
        spot_checks.start(
            db,
            collection_id,
            [cell._replace(frame=frames[cell.frame].id) for cell in drawn],
            cells=missed.count_cells(aimed.sizes_wh),
            frames=len(frames),
            last_frame_id=frames[-1].id,
            confirmed=spot_checks.confirmed(db, collection_id, frames[-1].id),
        )


def mark_checked(store: Store, cell_id: int) -> None:
    """Say that everyone in the cell is now confirmed."""
    with store.db.write() as db:
        spot_checks.mark_checked(db, cell_id)


def _advice(said: missed.Missed, confirmed: int) -> str:
    if said.estimate > outlook.LITTLE * confirmed:
        return "Go on: people are still missed."
    if said.high > 2 * outlook.LITTLE * confirmed:
        return "Go on: too few areas to tell."
    return "Little is left."


def state(store: Store, collection_id: int) -> dict[str, Any] | None:
    """None before the first check. The figures and the `advice` are None until `checked` reaches `needed`."""
    with store.db.read() as db:
        if not (check := spot_checks.latest(db, collection_id)):
            return None
        cells = spot_checks.cells(db, check.id)
        confirmed = spot_checks.confirmed(db, collection_id, check.last_frame_id)
        outdated = spot_checks.extent(db, collection_id) != (check.frames, check.last_frame_id)
    checked = [cell for cell in cells if cell.checked]
    changes = [cell.found for cell in checked]
    # A cell loses people where a wrong confirmation is taken back, which says nothing about those missed.
    found = [max(change, 0) for change in changes]
    needed = min(missed.MIN_CHECKED, check.cells)
    figures = dict.fromkeys(("estimate", "low", "high", "advice"))
    if len(found) >= needed:
        elsewhere = max(confirmed - check.confirmed - sum(changes), 0)
        said = missed.estimate(found, [cell.weight for cell in checked], checked[-1].reach, elsewhere)
        figures = asdict(said) | {"advice": _advice(said, confirmed)}
    cell = next((cell for cell in cells if not cell.checked), None)
    return {
        "cell": cell and {"id": cell.id, "frame": cell.frame_id, "xyxy": list(corners_of(cell))},
        "checked": len(found),
        "needed": needed,
        "cells": check.cells,
        "found": sum(found),
        "outdated": outdated,
        **figures,
    }
