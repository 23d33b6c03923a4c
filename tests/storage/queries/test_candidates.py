import pytest

from storage.queries.boxes import browse, candidates
from storage.queries.filters import Filter
from storage.store import Store
from tests.support.fixtures import propose, seed

BOX = (0, 0, 5, 9, 0.5)


@pytest.fixture
def store(tmp_path):
    """Only SQLite counts its steps."""
    return Store(tmp_path)


def steps_of(store, query, count):
    steps = []
    with store.db.read() as db:
        db.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 100)
        assert len(query(db)) == count
        db.connection.driver_connection.set_progress_handler(None, 0)
    return len(steps)


def test_the_work_of_looking_up_boxes_does_not_grow_with_the_boxes_stored(store):
    photo = seed(store, [])
    ids = propose(store, photo.frame, [BOX] * 300, model="many", posture="lying", facing="side")
    queries = {
        lambda db: candidates.among(db, Filter(photo.collection, verdict="waiting", leads=True), ids): 300,
        lambda db: browse.box_ids(db, Filter(posture="lying", leads=True), "confidence", 999): 300,
        lambda db: browse.box_ids(db, Filter(posture="sitting", leads=True), "confidence", 999): 0,
    }
    before = [steps_of(store, *query) for query in queries.items()]
    propose(store, seed(store, []).frame, [BOX] * 5000, model="many")
    for query, steps in zip(queries.items(), before, strict=True):
        assert steps_of(store, *query) < 1.2 * steps + 5
