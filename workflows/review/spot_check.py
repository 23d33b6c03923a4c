"""When can I stop? The reviewer searches randomly drawn cells, and what they find is scaled up to the collection.

Only photos are checked. In a video one person stands in hundreds of frames, so finds there would not add up to people.
"""

from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np

from base.errors import BadRequest
from review_stats import missed
from storage.queries.boxes import spot_checks
from storage.schema import corners_of
from storage.store import Store


def start(store: Store, collection_id: int) -> None:
    """Draw new cells, in place of any earlier check of this collection."""
    # Drawing reads every box, so it stays outside the write lock.
    with store.db.read() as db:
        if not (frames := spot_checks.population(db, collection_id)):
            raise BadRequest("A spot check looks at photos, and that collection has no photos.")
        places = np.fromiter(chain.from_iterable(spot_checks.centres(db, collection_id)), float).reshape(-1, 3)
    sizes_wh = [(frame.width, frame.height) for frame in frames]
    indices = np.searchsorted([frame.id for frame in frames], places[:, 0])
    drawn = missed.draw_cells(sizes_wh, indices, places[:, 1:], np.random.default_rng())
    with store.db.write() as db:
        if not set(frames) <= set(spot_checks.population(db, collection_id)):
            raise BadRequest("A photo was deleted meanwhile. Start again.")
        spot_checks.start(
            db,
            collection_id,
            [cell._replace(frame=frames[cell.frame].id) for cell in drawn],
            cells=missed.count_cells(sizes_wh),
            frames=len(frames),
            last_frame_id=frames[-1].id,
            confirmed=spot_checks.confirmed(db, collection_id, frames[-1].id),
        )


def mark_checked(store: Store, cell_id: int) -> None:
    """Say that everyone in the cell is now confirmed."""
    with store.db.write() as db:
        spot_checks.mark_checked(db, cell_id)


def state(store: Store, collection_id: int) -> dict[str, Any] | None:
    """None before the first check. `estimate`, `low` and `high` are None until `checked` reaches `needed`."""
    with store.db.read() as db:
        if not (check := spot_checks.latest(db, collection_id)):
            return None
        cells = spot_checks.cells(db, check.id)
        confirmed_since = spot_checks.confirmed(db, collection_id, check.last_frame_id) - check.confirmed
        outdated = spot_checks.extent(db, collection_id) != (check.frames, check.last_frame_id)
    checked = [cell for cell in cells if cell.checked]
    changes = [cell.found for cell in checked]
    # A cell loses people where a wrong confirmation is taken back, which says nothing about those missed.
    found = [max(change, 0) for change in changes]
    needed = min(missed.MIN_CHECKED, check.cells)
    figures = dict.fromkeys(("estimate", "low", "high"))
    if len(found) >= needed:
        elsewhere = max(confirmed_since - sum(changes), 0)
        figures = asdict(missed.estimate(found, [cell.weight for cell in checked], checked[-1].reach, elsewhere))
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
