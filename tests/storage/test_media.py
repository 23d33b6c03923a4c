from storage import media


def test_the_users_own_files_in_the_incoming_folder_are_never_deleted(store, monkeypatch):
    monkeypatch.setattr(media, "ABANDONED_AFTER_S", -1)
    own, in_use, abandoned = store.media.incoming / "gate.mp4", store.media.scratch_path(), store.media.scratch_path()
    for path in (own, in_use, abandoned):
        path.touch()
    store.media.release(own)
    store.media.sweep([in_use])
    assert set(store.media.incoming.iterdir()) == {own, in_use}
