import gc
import tempfile

from sqlalchemy import text

from storage import migrating
from storage.backends.postgres_engine import checked_url, store_engine
from storage.queries import sources
from storage.store import Store
from tests.faults.data_folders import ARCHIVES, files, unpacked


def test_a_command_that_only_reads_leaves_an_old_folder_as_it_is(tmp_path, run, monkeypatch):
    folder, _ = unpacked(ARCHIVES[0], tmp_path)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = files(folder)
    for command in (
        ["check", "--skip-linked"],
        ["backup", tmp_path / "backup.zip", "--skip-linked"],
        ["export", tmp_path / "out", "--format", "yolo"],
        ["import", tmp_path / "out", "--dry-run"],
        ["user", "list"],
    ):
        assert (run(folder, *command)[0], files(folder) == before) == (0, True), command
    assert not (folder / "logs").exists()
    gc.collect()
    assert not list(scratch.iterdir())
    assert run(tmp_path / "new", "restore", tmp_path / "backup.zip")[0] == 0
    assert "3 frames with 24 labels" in run(tmp_path / "new", "export", tmp_path / "again", "--format", "yolo")[1]


def test_and_an_old_postgresql_database(postgres, tmp_path):
    engine = store_engine(checked_url(postgres), "test")
    with engine.begin() as db:
        migrating.upgrade(db, migrating.VERSIONS[-2])
        db.execute(text("INSERT INTO collections (name, created_at) VALUES ('Beach', '2026-05-03')"))
    store = Store(tmp_path / "data", only_to_read=True)
    with store.db.read() as db, engine.connect() as server:
        assert list(sources.collection_names(db).values()) == ["Beach"]
        assert migrating.version_of(server, "It") == migrating.VERSIONS[-2]
    engine.dispose()
