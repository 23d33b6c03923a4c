"""The gallery's pages where clothing is asked about: by its colours, or as "more like this"."""

from typing import Literal

import numpy as np

from detector import clothing
from storage.queries.boxes import browse
from storage.queries.boxes import clothing as stored
from storage.queries.filters import Filter
from storage.store import Store
from workflows.review import outfits, views
from workflows.review.views import PEOPLE_PER_PAGE, JsonObject

# Added to the distance of an unjudged box that scores 0, so that scraps of a like colour come after people.
DOUBT = 0.05


def gallery_page(
    store: Store, wanted: Filter, show: Literal["People", "Photos"], number: int, like: int | None
) -> JsonObject:
    """`like` is a box, and is ignored once it has gone. `left` counts the people whose clothing is not read yet."""
    with store.db.read() as db:
        examples = browse.boxes_by_id(db, [like]) if like and show == "People" else []
    listing = views.gallery_people if show == "People" else views.gallery_photos
    if not (examples or wanted.upper or wanted.lower):
        return listing(store, wanted, number)
    searched = outfits.describe(store, wanted)
    progress = {"left": searched.left, "cut": len(searched.box_ids) == outfits.MOST_CARDS and outfits.MOST_CARDS}
    if not examples:
        return listing(store, wanted, number) | progress
    (example,), first = examples, number * PEOPLE_PER_PAGE
    with store.db.read() as db:
        others = [
            (box_id, score if state == "waiting" else 1, description)
            for box_id, track, state, score, description in stored.descriptions(db, searched.box_ids, wanted)
            if box_id != example.id
            and not (track and track == example.track)
            and (state != "rejected" or wanted.verdict)
        ]
    distance = clothing.distance(outfits.of_box(store, example)[None], outfits.unpacked([each[2] for each in others]))
    order = np.argsort(distance[0] + DOUBT * (1 - np.array([each[1] for each in others])), kind="stable")
    like_card, *items = views.cards(store, [example.id, *(others[row][0] for row in order[first:][:PEOPLE_PER_PAGE])])
    paging = {"first": first, "total": len(others), "capped": False, "more": first + len(items) < len(others)}
    return {"items": items, "like": like_card, **paging, **progress}
