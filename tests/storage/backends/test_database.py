import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError

from storage import schema
from storage.backends.sqlite_cache import Cache
from storage.errors import StorageError
from storage.queries import sources, tasks
from storage.queries.labels import imported
from storage.store import Store
from tests.support.fixtures import act, box_rows, count_verdicts, record, seed

BOX = (10, 10, 16, 24, 0.5)


def test_the_migrations_make_the_schema(store):
    with store.db.read() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


def test_a_newer_database_is_refused_and_left_alone(store):
    with store.db.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StorageError, match="newer tinyspot"):
        Store(store.folder)
    with store.db.read() as db:
        assert db.scalar(text("SELECT * FROM alembic_version")) == "9999"


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "tinyspot.sqlite").write_text("notes " * 100)
    with pytest.raises(StorageError, match="cannot be opened"):
        Store(tmp_path)


def test_a_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "50% 海滩 #1 ?a=b"
    assert Store(folder).id == Store(folder).id
    assert (folder / "tinyspot.sqlite").is_file()


@pytest.mark.parametrize("table", ["proposals", "verdicts"])
def test_the_record_cannot_be_rewritten(store, table):
    photo = seed(store, [BOX])
    act(store, "confirm", photo.frame, *photo.boxes)
    with pytest.raises(IntegrityError, match="never change"), store.db.write() as db:
        db.execute(text(f"UPDATE {table} SET x1 = 0"))


def test_writers_wait_their_turn(store):
    photo = seed(store, [BOX])
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda turn: act(store, "confirm", photo.frame, *photo.boxes, reviewer=f"r{turn}"), range(60)))
    assert count_verdicts(store) == 60


def test_what_a_writer_has_read_still_holds(store):
    def add(_):
        with store.db.write() as db:
            return sources.ensure_collection(db, str(len(sources.collection_names(db))))

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(add, range(30))) == list(range(1, 31))


def test_a_reader_sees_one_moment(store):
    with store.db.read() as db:
        before = sources.collection_names(db)
        seed(store, [])
        assert sources.collection_names(db) == before == {}


def test_a_watcher_hears_of_commits(store):
    with store.db.watch() as wait:
        wait(0)
        assert not wait(0.05)
        store.set_setting("a", "b")
        assert wait(30)


def test_names_sort_alike_on_both_databases(store):
    names = ["B.png", "_c.png", "a.png", "é.png"]
    for name in reversed(names):
        seed(store, [], name=name)
    with store.db.read() as db:
        assert [source.name for source in sources.list_sources(db, None)] == names


def test_what_label_files_hold_is_stored(store):
    with store.db.write() as db:
        track = imported.new_track(db, 20260503120000)
        assert db.scalar(select(schema.tracks.c.number).filter_by(id=track)) == 20260503120000
        task = tasks.get(db, tasks.create(db, kind="import", title="a\0b", asked={"area": [math.inf, "\0"]}))
    assert (task.title[::2], task.asked) == ("ab", {"area": [math.inf, "\0"]})


def test_the_first_of_equally_sure_boxes_leads_its_track(store):
    video = record(store, {1: lambda n: (10, 10, 20, 40, 0.9 if n in (2, 4) else 0.5)}, count=6)
    act(store, "confirm", video.frames[0], video.tracks[1][0])
    assert [box.lead for box in box_rows(store, *video.tracks[1])] == [True, False, True, False, False, False]


def test_the_cache_is_capped_and_safe_to_delete(tmp_path):
    cache = Cache(tmp_path / "cache" / "c.sqlite", cap_bytes=200_000)
    for number in range(100):
        cache.put(1, {str(number): bytes(10_000)})
    assert list(cache.get(["0", "99"])) == ["99"]
    assert (tmp_path / "cache" / "c.sqlite").stat().st_size < 300_000
    (tmp_path / "cache" / "c.sqlite").unlink()
    assert cache.get(["99"]) == {}
