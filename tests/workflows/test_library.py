import pytest

from storage.deletions import Loss
from storage.errors import StorageError
from storage.sources import ensure_collection, join_collection
from tests.fixtures import act, count_verdicts, record, seed, states
from workflows import keeping, library, tasks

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
    keeping.keep_judged(store)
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
