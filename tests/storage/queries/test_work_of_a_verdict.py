"""SQLite has no statistics, so a small change to a query can make it read every box."""

import pytest
from sqlalchemy import Engine, event

from storage.queries.video import presence
from storage.store import Store
from tests.support.fixtures import act, propose, record, seed, undo


@pytest.fixture
def store(tmp_path):
    """Only SQLite counts its steps."""
    return Store(tmp_path / "data")


def steps_of(work):
    steps = []

    def count(db, *_):
        db.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 100)

    event.listen(Engine, "before_cursor_execute", count)
    try:
        work()
    finally:
        event.remove(Engine, "before_cursor_execute", count)
    return len(steps)


def test_storing_judging_and_splitting_a_track_read_no_other_footage(store):
    def work():
        video = record(store, {1: lambda number: (10, 100, 25, 140, 0.5 + number / 100)})
        with store.db.read() as db:
            assert len(presence.unjudged(db, video.source, 0, 99, 0.25)) == 10
        undo(store, act(store, "confirm", video.frames[0], video.tracks[1][0], whole=True))
        act(store, "split", video.frames[5], video.tracks[1][5])

    before = steps_of(work)
    propose(store, seed(store, []).frame, [(0, 0, 5, 9, 0.5)] * 5000, model="many")
    assert 0 < steps_of(work) < 1.2 * before + 5
