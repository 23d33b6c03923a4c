"""The cards beside the live view."""

from storage.queries.video import live
from storage.store import Store
from workflows.review import views
from workflows.review.views import Data

SHOWN = 12


def newest(store: Store, camera_id: int, min_score: float, min_size: float) -> list[Data]:
    with store.db.read() as db:
        box_ids = live.newest_people(db, camera_id, min_score, min_size, SHOWN)
    return views.cards(store, box_ids)
