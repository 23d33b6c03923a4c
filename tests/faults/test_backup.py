import hashlib
import json
import shutil
import sqlite3
import stat
import zipfile
from contextlib import closing

import numpy as np
import pytest

from storage.queries import jobs as stored_jobs
from storage.queries.filters import Filter
from storage.store import Store
from tests.faults.data_folders import ARCHIVES, files, like, rows, unpacked
from tests.faults.make_format import described
from tests.support.fixtures import act, count_verdicts, record, seed
from workflows import library, tasks
from workflows.backup import saving
from workflows.backup.archive import MANIFEST
from workflows.detection import jobs
from workflows.exchange import export_task, exporting
from workflows.footage import pixels

BOX = (10, 10, 16, 24, 0.5)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A folder with something of every kind, what it shows, and its backup. Not to be changed."""
    folder, shown = unpacked(ARCHIVES[-1], tmp_path_factory.mktemp("full"))
    return folder, shown, saving.back_up(Store(folder), folder.parent, False, False, lambda *_: None).path


def test_everything_comes_back_and_only_the_owner_can_read_it(full, run, tmp_path):
    folder, shown, _ = full
    assert run(folder, "backup", tmp_path / "b.zip", "--skip-linked")[::2] == (0, "")
    assert run(tmp_path / "new", "restore", tmp_path / "b.zip")[::2] == (0, "")
    assert [stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("b.zip", "new")] == [0o600, 0o700]
    old, new = rows(folder / "tinyspot.sqlite"), rows(tmp_path / "new/tinyspot.sqlite")
    assert {table for table in old if old[table] != new[table]} == {"settings"}
    assert Store(tmp_path / "new").id != Store(folder).id
    assert like(described(Store(tmp_path / "new")), shown) == shown
    assert run(tmp_path / "new", "check", "--skip-linked")[::2] == (0, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.zip", "new"]


def test_a_backup_moves_to_postgresql_and_back_unchanged(full, postgres, run, tmp_path, monkeypatch):
    folder, shown, backup = full
    shared = tmp_path / "shared"
    assert run(shared, "restore", backup)[::2] == (0, "")
    assert run(shared, "backup", tmp_path / "b.zip", "--skip-linked")[::2] == (0, "")
    assert run(shared, "check", "--skip-linked")[::2] == (0, "")
    store = Store(shared)
    assert like(described(store), shown) == shown
    act(store, "confirm", 1, 7)  # New rows get new ids.
    monkeypatch.delenv("TINYSPOT_DATABASE_URL")
    assert run(tmp_path / "back", "restore", tmp_path / "b.zip")[::2] == (0, "")
    old, new = rows(folder / "tinyspot.sqlite"), rows(tmp_path / "back/tinyspot.sqlite")
    assert {table for table in old if old[table] != new[table]} <= {"settings", "pairing"}
    assert like(described(Store(tmp_path / "back")), shown) == shown


def test_a_linked_video_is_in_it_unless_left_out(store, run, tmp_path):
    video = record(store, {1: lambda _: BOX})
    analysed = pixels.of_frame(store, video.frames[5])
    assert "1 linked video" in run(store.folder, "backup", tmp_path / "with.zip")[1]
    assert "Only their judged frames" in run(store.folder, "backup", tmp_path / "without.zip", "--skip-linked")[1]
    video.file.unlink()
    for name in ("with", "without"):
        assert run(tmp_path / name, "restore", tmp_path / f"{name}.zip")[0] == 0
    assert (pixels.of_frame(Store(tmp_path / "with"), video.frames[5]) == analysed).all()
    assert run(tmp_path / "with", "check")[0] == 0
    missing = 1, f"gate.mp4: {video.file} is missing\n"
    assert run(tmp_path / "without", "check")[::2] == run(store.folder, "backup", tmp_path / "late.zip")[::2] == missing
    assert run(tmp_path / "late", "restore", tmp_path / "late.zip")[::2] == missing


def test_footage_deleted_during_a_backup_leaves_no_hole_in_it(store, run, tmp_path):
    kept, doomed = seed(store, [BOX]), [seed(store, [BOX], collection="Other").collection]

    def meanwhile(_, note):
        if note.startswith("Copying file") and doomed:
            library.delete(store, doomed.pop(), None)
            act(store, "confirm", kept.frame, *kept.boxes)
            seed(store, [BOX])

    assert saving.back_up(store, tmp_path / "b.zip", False, True, meanwhile).manifest.lacks == []
    run(tmp_path / "new", "restore", tmp_path / "b.zip")
    assert run(tmp_path / "new", "check")[:2] == (0, f"Checked {tmp_path}/new: 1 verdict, 2 photos.\nAll is sound.\n")


def test_unfinished_work_is_not_taken_up_by_a_restored_folder(store, run, tmp_path):
    collection = seed(store, [BOX]).collection
    with store.db.write() as db:
        job = stored_jobs.create(db, collection_id=collection, model_name="m", model_path="m", detail="auto")
        stored_jobs.add_files(db, job, [("a.jpg", tmp_path / "a.jpg")])
    export_task.start(store, exporting.Export("csv", Filter()), "People", str(tmp_path / "people.csv"))
    assert "add them again after a restore: 1 file" in run(store.folder, "backup", tmp_path / "b.zip")[1]
    assert "now cancelled: 2 files and tasks" in run(tmp_path / "new", "restore", tmp_path / "b.zip")[1]
    new = Store(tmp_path / "new")
    assert (jobs.progress(new, job).cancelled, tasks.of_kind(new, "export")[0].state) == (1, "failed")


def test_a_backup_replaces_only_a_backup_and_only_when_asked(full, run, tmp_path):
    folder, _, backup = full
    for name, content in (("b.zip", backup.read_bytes()), ("photo.jpg", b"precious")):
        (tmp_path / name).write_bytes(content)
        assert run(folder, "backup", tmp_path / name)[0] == 2
        assert run(tmp_path / "mistyped", "backup", tmp_path / name, "--overwrite")[0] == 2
        assert (tmp_path / name).read_bytes() == content
    assert [run(folder, "backup", path, "--overwrite", "--skip-linked")[0] for path in sorted(tmp_path.iterdir())] == [
        0,
        2,
    ]


def test_a_restore_keeps_what_it_replaces_and_waits_for_it_to_be_closed(full, store, run):
    photo = seed(store, [BOX])
    act(store, "confirm", photo.frame, *photo.boxes)
    (store.folder / "notes.txt").write_text("The user's own")
    assert "is in use" in run(store.folder, "restore", full[2], "--replace")[2]
    store.db.engine.dispose()
    before = files(store.folder)
    assert "holds data already" in run(store.folder, "restore", full[2])[2]
    assert files(store.folder) == before

    status, said, _ = run(store.folder, "restore", full[2].parent, "--replace")
    (aside,) = store.folder.glob("before-restore-*")
    assert (status, str(aside) in said, (store.folder / "notes.txt").exists()) == (0, True, True)
    assert files(aside) | {"notes.txt": b"The user's own"} == before
    assert count_verdicts(Store(store.folder)) > count_verdicts(Store(aside)) == 1


def repacked(backup, target, change, compression=zipfile.ZIP_STORED):
    """With hashes to match, as someone who meant harm would make it."""
    with zipfile.ZipFile(backup) as zipped:
        held = {name: zipped.read(name) for name in zipped.namelist()}
    manifest = json.loads(held.pop(MANIFEST))
    if isinstance(change, str):
        target.write_bytes(held["tinyspot.sqlite"])
        with closing(sqlite3.connect(target)) as db:
            db.executescript(change)
        change = {"tinyspot.sqlite": target.read_bytes()}
    held |= change
    manifest["files"] |= {name: hashlib.sha256(content).hexdigest() for name, content in change.items() if content}
    with zipfile.ZipFile(target, "w", compression) as zipped:
        for name, content in ({MANIFEST: json.dumps(manifest)} | held).items():
            if content:
                zipped.writestr(name, content)
    return target


@pytest.fixture
def refusal(run, tmp_path):
    """Why a file is not restored over a folder, which must stay as it is."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data/tinyspot.sqlite").write_text("Damaged, but all that there is")

    def refusal(file):
        before = files(tmp_path)
        status, _, errors = run(tmp_path / "data", "restore", file, "--replace")
        assert (status, errors.count("\n"), files(tmp_path)) == (2, 1, before)
        return errors

    return refusal


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"../outside": b"x"}, "no part of a data folder"),
        ({"media/../../../../outside": b"x"}, "no part of a data folder"),
        ({"/media/outside": b"x"}, "no part of a data folder"),
        ({"tinyspot.sqlite-wal": b"x"}, "no part of a data folder"),
        ({"models/beach-1.pt/x": b"x"}, "damaged"),
        ({"models/beach-1.pt": None}, "damaged"),
        ({MANIFEST: None}, "not a tinyspot backup"),
        ({"tinyspot.sqlite": b"notes" * 100}, "database is damaged"),
        ("DELETE FROM frames", "database is damaged"),
        ("DROP TABLE alembic_version", "not tinyspot's"),
        ("UPDATE alembic_version SET version_num = '9999'", "newer tinyspot"),
        ("UPDATE sources SET sha256 = '../../outside' WHERE id = 1", "outside the data folder"),
        ("UPDATE models SET stem = '../../outside'", "outside the data folder"),
        ("UPDATE frames SET number = '../outside' WHERE kept", "outside the data folder"),
        ("""UPDATE tasks SET result = '{"file": "/outside"}'""", "outside the data folder"),
        ("CREATE TRIGGER t AFTER INSERT ON jobs BEGIN DELETE FROM verdicts; END", "tampered"),
    ],
    ids=range(16),
)
def test_a_hostile_or_unsound_backup_is_refused(full, refusal, tmp_path, change, cause):
    assert cause in refusal(repacked(full[2], tmp_path / "b.zip", change))


def test_so_is_one_that_expands(full, refusal, tmp_path):
    bomb = repacked(full[2], tmp_path / "b.zip", {"media/zeros": bytes(10**7)}, zipfile.ZIP_DEFLATED)
    assert "packed again" in refusal(bomb)


def test_a_cut_or_a_flipped_bit_never_gives_a_wrong_folder(full, refusal, run, tmp_path):
    whole, file, rng = full[2].read_bytes(), tmp_path / "b.zip", np.random.default_rng(0)
    for length in (0, 1000, len(whole) // 2, len(whole) - 1):
        file.write_bytes(whole[:length])
        assert "cut short or damaged" in refusal(file)
    # The zip's own directory is at its end. Some bits there, such as a file's date, mean nothing.
    for place in [*rng.integers(len(whole), size=10), *-rng.integers(1, 1500, size=20)]:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << int(rng.integers(8))
        file.write_bytes(flipped)
        status, _, errors = run(new := tmp_path / "new", "restore", file)
        if status == 0:
            assert files(new / "media") == files(full[0] / "media")
            shutil.rmtree(new)
        assert (status == 0 or str(file) in errors, new.exists()) == (True, False)
