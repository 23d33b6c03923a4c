import math
from datetime import datetime

from base import files
from storage import media
from storage.queries import sources
from tests.support.fixtures import seed
from tests.support.windows import held_open
from workflows import library

BOX = (10, 10, 16, 24, 0.5)


def test_the_users_own_files_in_the_incoming_folder_are_never_deleted(store, monkeypatch):
    monkeypatch.setattr(media, "ABANDONED_AFTER_S", -1)
    own, in_use, abandoned = store.media.incoming / "gate.mp4", store.media.scratch_path(), store.media.scratch_path()
    for path in (own, in_use, abandoned):
        path.touch()
    store.media.release(own)
    store.media.sweep([in_use])
    assert set(store.media.incoming.iterdir()) == {own, in_use}


def test_on_windows_what_is_open_is_deleted_later_unless_it_is_stored_again(store, monkeypatch):
    held, gone = held_open(monkeypatch), seed(store, [BOX])
    (footage,) = store.folder.glob("media/*/*")
    back = seed(store, [], collection="Pier", size_wh=(64, 48))
    (readded,) = set(store.folder.glob("media/*/*")) - {footage}
    model, replaced = store.folder / "a.pt", store.folder / "b.pt"
    for path in (footage, readded, model, replaced):
        held[path] = math.inf
    for path in (model, replaced):
        path.touch()
        store.media.delete(path)
    for photo in (gone, back):
        library.delete(store, photo.collection, None)
    assert not library.collections(store) and all(path.exists() for path in held)
    with store.media.stage(readded) as staged, store.db.write() as db:
        store.media.keep(staged)
        sources.add_photo(db, staged, "again.png", "PNG", (64, 48), datetime(2026, 5, 3), "Pier")
    held.clear()
    files.write_bytes(replaced, b"another model")
    library.purge(store)
    assert [path.exists() for path in (footage, readded, model, replaced)] == [False, True, False, True]
    assert list(store.folder.glob("media/*/*")) == [readded]
