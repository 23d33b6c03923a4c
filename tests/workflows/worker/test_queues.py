import pytest
from dbos import DBOS

from base import logs
from storage.errors import DiskFull
from tests.support.fixtures import eventually
from workflows.worker import queues


@pytest.fixture
def dbos():
    yield
    DBOS.destroy(destroy_registry=True)


def test_disk_trouble_is_tried_again_and_a_fault_is_given_up_and_logged(store, dbos, monkeypatch):
    monkeypatch.setattr(queues, "RETRY_S", 0.01)
    tried, given_up = [], {}

    def perform(row_id):
        tried.append(row_id)
        if row_id == 2:
            raise ValueError("no rtsp://ann:s3cret@cam")
        if len(tried) < 5:
            raise DiskFull("The disk is full.")

    queue = queues.WorkQueue(store, "rows", perform, given_up.__setitem__, poll_s=0.05)
    with logs.logging_to(store.folder, "test"):
        queues.launch(store, [queue])
        queue.enqueue([1])
        queue.enqueue([1, 2])
        eventually(lambda: given_up)
    assert tried == [1, 1, 1, 1, 1, 2]
    assert given_up == {2: f"the worker failed on it: no rtsp://cam. {logs.details(store.folder)}"}
    assert "in perform" in (store.folder / logs.FOLDER / logs.FILE).read_text()
