"""Long writes go in steps, let a verdict in between, and are finished after a kill."""

import threading
from contextlib import contextmanager
from datetime import datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from filelock import FileLock, Timeout
from sqlalchemy import select, text

from storage import schema
from storage.errors import NotFound
from storage.queries import backlog as steps
from storage.queries import backup, sources
from storage.queries.filters import Filter
from storage.queries.video import recordings
from storage.store import Store
from tests.faults.running import count
from tests.support.fixtures import act, box_rows, eventually, record, seed, states
from workflows import backlog, library
from workflows.footage import ingest
from workflows.review import next_crops
from workflows.video import recording_details, zones

LEFT = zones.Zone(watched=False, points=[(0, 0), (0.5, 0), (0.5, 1), (0, 1)])


def walker(number):
    return 10 + 30 * number, 100, 20 + 30 * number, 130, 0.9 - number / 100


@contextmanager
def killed_halfway():
    """After a first step of two frames."""

    def die(_):
        raise SystemExit

    with patch.multiple(steps, STEP_FRAMES=2, time=SimpleNamespace(sleep=die)), pytest.raises(SystemExit):
        yield


def someone_waits(store):
    if store.db.is_shared:
        with store.db.read() as db:
            return db.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))
    try:
        with FileLock(store.folder / "writer.lock", blocking=False):
            return False
    except Timeout:
        return True


def test_a_waiting_verdict_goes_before_the_next_write_of_whoever_holds_it_up(either_store):
    store, other = either_store, Store(either_store.folder)
    photo = seed(store, [(0, 0, 5, 9, 0.5)])
    with store.db.write():
        (verdict := threading.Thread(target=act, args=[other, "confirm", photo.frame, *photo.boxes])).start()
        eventually(lambda: someone_waits(store), 20)
    with store.db.write() as db:
        assert db.scalar(select(schema.boxes.c.state)) == "confirmed"
    verdict.join()


def test_freeing_the_disk_waits_for_no_reader(store):
    photo = seed(store, [(0, 0, 5, 9, 0.5)] * 500)
    with store.db.read() as db:
        assert db.scalar(select(schema.frames.c.id))
        (deleting := threading.Thread(target=library.delete, args=[store, photo.collection, None])).start()
        eventually(lambda: not deleting.is_alive(), 30)
    if not store.db.is_shared:
        with store.db.read() as db:
            assert db.scalar(text("PRAGMA freelist_count")) == 0


def test_a_half_deleted_collection_is_out_of_sight_and_can_be_added_again(either_store):
    store = either_store
    video, kept = (
        record(store, {1: lambda number: walker(9 - number)}),
        seed(store, [(0, 0, 5, 9, 0.5)], collection="Pier"),
    )
    with killed_halfway():
        library.delete(store, video.collection, None)
    assert count(store, schema.frames) == 9
    assert (list(library.collections(store).values()), list(library.source_names(store, None))) == (
        ["Pier"], [kept.source]
    )  # fmt: skip
    assert next_crops.next_page(store, Filter(), "confidence").box_ids == kept.boxes
    with store.db.write() as db:
        assert [each.id for each in backup.originals(db)] == [kept.source]
        with pytest.raises(NotFound):
            sources.frame(db, video.frames[-1])
        to = ingest.Destination(sources.ensure_collection(db, "Beach"), "Beach", "gate.mp4")
        again = ingest.keep_video(store, db, ingest.examine_video(video.file, "gate.mp4"), to)
    with store.media.stage(video.file) as copy:
        ingest.adopt_video(store, again, copy.path)
    backlog.finish(store)
    assert [count(store, table) for table in (schema.sources, schema.frames, schema.tracks)] == [2, 1, 0]
    assert (store.media.path(copy.sha256).exists(), states(store, *kept.boxes)) == (True, ["waiting"])


def test_a_half_applied_zone_and_a_half_moved_recording_are_finished(either_store):
    store = either_store
    video = record(store, {1: walker})
    with store.db.read() as db:
        camera = recordings.get(db, video.source).camera_id
    with killed_halfway():
        zones.save(store, camera, [LEFT])
    assert count(store, schema.boxes, schema.boxes.c.left_out) == 2
    backlog.finish(store)
    assert [box.left_out for box in box_rows(store, *video.tracks[1])] == [True] * 5 + [False] * 5
    assert next_crops.next_page(store, Filter(), "confidence").box_ids == [video.tracks[1][5]]

    with killed_halfway():
        recording_details.correct(store, video.collection, video.source, "2027-01-01 12:00:00", "UTC", "Yard", True)
    with killed_halfway():
        recording_details.correct(store, video.collection, video.source, "2027-02-02 12:00:00", "UTC", "Yard", True)
    backlog.finish(store)
    times = [datetime(2027, 2, 2, 12) + timedelta(seconds=number / 2) for number in range(10)]
    assert [box.taken_at for box in box_rows(store, *video.tracks[1])] == times

    with store.db.read() as db:
        camera = recordings.get(db, video.source).camera_id
    zones.remove(store, camera, LEFT)
    assert next_crops.next_page(store, Filter(), "confidence").box_ids == [video.tracks[1][0]]
