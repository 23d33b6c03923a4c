from storage import candidates
from storage.filters import Filter
from storage.store import Store
from tests.fixtures import propose, seed


def test_the_work_of_looking_up_boxes_does_not_grow_with_the_boxes_stored(tmp_path):
    store = Store(tmp_path)
    photo = seed(store, [])
    ids = propose(store, photo.frame, [(0, 0, 5, 9, 0.5)] * 300, model="many")

    def work():
        steps = []
        with store.db.read() as db:
            db.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 100)
            assert len(candidates.among(db, Filter(photo.collection, verdict="waiting", leads=True), ids)) == 300
            db.connection.driver_connection.set_progress_handler(None, 0)
        return len(steps)

    before = work()
    propose(store, seed(store, []).frame, [(0, 0, 5, 9, 0.5)] * 5000, model="many")
    assert work() < 1.2 * before
