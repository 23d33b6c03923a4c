import pytest
from sqlalchemy import text

from storage import migrating
from storage.backends.postgres_engine import checked_url, store_engine
from storage.errors import StorageError
from storage.store import Store
from tests.faults.data_folders import ARCHIVES, files, like, rows, unpacked
from tests.faults.make_format import PASSWORD, described
from tests.support.fixtures import act, states
from workflows import accounts, library
from workflows.accounts.throttle import Throttle


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
def test_a_folder_of_any_format_is_backed_up_first_and_opens_whole(archive, tmp_path, run):
    folder, shown = unpacked(archive, tmp_path)
    before = rows(folder / "tinyspot.sqlite")
    store = Store(folder)
    assert list(map(rows, folder.glob("backups/*"))) == [before] * (archive.stem != migrating.NEWEST)
    del before["alembic_version"]
    assert like(rows(folder / "tinyspot.sqlite"), before) == before
    assert like(described(store), shown) == shown
    purposes = {name: library.purpose(store, key) for key, name in library.collections(store).items()}
    assert [purposes[name] for name in ("Beach", "Gate", "Survey")] == ["labels", "people", "labels"]
    assert run(folder, "check", "--skip-linked")[0] == 0
    assert "Wrote 3 frames with 24 labels" in run(folder, "export", tmp_path / "out", "--format", "yolo")[1]
    act(store, "confirm", 1, 7)
    assert states(store, 7) == ["confirmed"]
    for name, _ in shown.get("accounts", []):
        assert accounts.signed_in(store, accounts.sign_in(store, Throttle(), name, PASSWORD, "here")).name == name


def test_the_newest_format_has_a_folder():
    assert ARCHIVES[-1].stem == migrating.NEWEST, "run: python -m tests.faults.make_format"


def test_postgresql_is_backed_up_first_too(postgres, tmp_path):
    engine = store_engine(checked_url(postgres), "test")
    with engine.begin() as db:
        migrating.upgrade(db, migrating.VERSIONS[-2])
        db.execute(text("INSERT INTO collections (name, created_at) VALUES ('Beach', '2026-05-03')"))
    engine.dispose()
    (copy,) = map(rows, Store(tmp_path).folder.glob("backups/*"))
    assert (copy["alembic_version"][0]["version_num"], copy["collections"][0]["name"]) == (
        migrating.VERSIONS[-2],
        "Beach",
    )


def test_where_the_backup_fails_nothing_is_migrated(tmp_path):
    folder, _ = unpacked(ARCHIVES[0], tmp_path)
    (folder / "backups").write_text("In the way")
    before = files(folder)
    with pytest.raises(StorageError, match="not upgraded, because it could not be backed up first"):
        Store(folder)
    assert files(folder) == before
