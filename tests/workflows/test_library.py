from types import SimpleNamespace

import pytest

from storage.errors import StorageError
from storage.queries import jobs as stored_jobs
from storage.queries import tasks as stored_tasks
from storage.queries.deletions import Loss
from storage.queries.sources import ensure_collection, join_collection
from storage.queries.video import recordings
from tests.support.fixtures import act, count_verdicts, record, seed, states
from workflows import library, tasks
from workflows.detection import jobs
from workflows.footage import saved_frames

BOX = (10, 10, 16, 24, 0.5)


def stored_files(store):
    return [path for folder in ("media", "results") for path in (store.folder / folder).rglob("*") if path.is_file()]


def test_renaming(store):
    photo, _ = seed(store, []), seed(store, [], collection="Pier")
    library.rename(store, photo.collection, None, " North beach ")
    library.rename(store, photo.collection, photo.source, "![x](y).png")
    assert library.collections(store)[photo.collection] == "North beach"
    assert library.source_names(store, photo.collection) == {photo.source: "![x](y).png"}
    with pytest.raises(StorageError, match="has that name"):
        library.rename(store, photo.collection, None, "Pier")


def test_deleting_says_what_goes_and_frees_the_disk(store):
    photo = seed(store, [BOX, BOX])
    (file,) = stored_files(store)
    act(store, "confirm", photo.frame, photo.boxes[0])
    assert library.loss(store, photo.collection, None) == Loss(1, file.stat().st_size, 2, 1)

    video = record(store, {1: lambda _: BOX})
    act(store, "confirm", video.frames[0], video.tracks[1][0], whole=True)
    saved_frames.save_judged(store)
    span = {"collection": video.collection, "recording": video.source, "min_score": 0}
    tasks.perform(store, tasks.start(store, "clip", "A clip", video.collection, span | {"to_s": 2}))
    assert len(stored_files(store)) == 3
    library.delete(store, photo.collection, None)
    assert (stored_files(store), count_verdicts(store), library.collections(store)) == ([], 0, {})
    assert store.cache.get([f"thumbnail/{photo.frame}"]) == {}
    assert video.file.exists()


def test_a_photo_in_two_collections_survives_one(store):
    photo = seed(store, [BOX])
    act(store, "confirm", photo.frame, *photo.boxes)
    with store.db.write() as db:
        join_collection(db, photo.source, ensure_collection(db, "Pier"), "b.png")
    assert library.loss(store, photo.collection, None) == Loss(0, 0, 0, 0)
    library.delete(store, photo.collection, None)
    assert (states(store, *photo.boxes), len(stored_files(store))) == (["confirmed"], 1)


def test_folders_of_the_users_own_among_the_results_are_left_alone(either_store):
    own = {either_store.folder / "results" / name for name in ("north beach", "2026", "20260714", "001", "0")}
    for folder in own:
        folder.mkdir(parents=True)
    collection = seed(either_store, []).collection
    tasks.folder_of(either_store, tasks.start(either_store, "export", "Pier", collection, {})).mkdir()
    library.delete(either_store, collection, None)
    assert set((either_store.folder / "results").iterdir()) == own


def test_deleting_touches_only_the_tasks_that_may_hold_the_footage(either_store):
    store = either_store

    def task(kind, title, collection, state="done", **asked):
        task_id = tasks.start(store, kind, title, collection, asked)
        with store.db.write() as db:
            stored_tasks.change_waiting(db, task_id, state=state)

    def left():
        return {each.title: each.state for kind in tasks.KINDS for each in tasks.of_kind(store, kind)}

    task("export", "All, earlier", None)
    gate, yard = (record(store, {}, count=2, name=name) for name in ("gate.mp4", "yard.mp4"))
    pier = seed(store, [], collection="Pier")
    with store.db.write() as db:
        join_collection(db, pier.source, twin := ensure_collection(db, "Twin"), "b.png")
    task("import", "Import", None, "waiting")
    task("import", "Preview", None)
    task("export", "All", None)
    task("export", "All, running", None, "waiting")
    task("export", "Pier", pier.collection)
    task("audit", "Audit", gate.collection)
    for name, video in (("Gate", gate), ("Yard", yard)):
        task("clip", name, video.collection, recording=video.source)
    before = left()
    library.delete(store, twin, None)
    assert left() == before

    assert library.tasks_lost(store, gate.collection, gate.source) == [
        "export: All, running",
        "export: All",
        "clip: Gate",
    ]
    library.delete(store, gate.collection, gate.source)
    del before["All"], before["Gate"]
    assert left() == before | {"All, running": "failed"}
    library.delete(store, gate.collection, None)
    assert set(left()) == {"All, earlier", "All, running", "Import", "Preview", "Pier"}
    assert left()["Import"] == "waiting"


def test_deleting_a_source_cancels_its_own_part_of_a_job_and_no_other_camera(store):
    gone, _ = seed(store, []), seed(store, [], name="b.png")
    video = record(store, {}, count=2)
    with store.db.write() as db:
        camera = recordings.camera_named(db, "About to go live")
    made_up = SimpleNamespace(name="made-up", path=store.folder / "made-up.pt")
    job = jobs.start_again(store, jobs.Request("Beach", SimpleNamespace(detector=made_up, pose=None), "640"))
    for source in (gone.source, video.source):
        library.delete(store, gone.collection, source)
    with store.db.read() as db:
        assert [file.name for file in stored_jobs.files(db, job, "waiting")] == ["b.png"]
        assert recordings.has_camera(db, camera)
