"""Files that are missing, damaged, or from a later version."""

import gc
import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest

from benchmarks.support.live_app import LiveApp, free_port
from models.engines import openvino_cache
from models.weights import fetch
from storage import schema
from storage.store import Store
from tests.faults.data_folders import ARCHIVES, files, rows, unpacked
from tests.faults.running import analysis, count, write_photos
from tests.support.fixtures import act, count_verdicts, seed
from tests.support.learning import photo
from workflows.footage import pictures

DETECT = "--detail", "640"


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)


def stored_photo(store):
    (path,) = (path for path in (store.folder / "media").rglob("*") if path.is_file())
    return path


@pytest.mark.parametrize(("harm", "cause"), [(flip, "is damaged"), (lambda path: path.unlink(), "is missing")])
def test_a_harmed_photo_is_named_and_never_exported_and_its_verdicts_stay(store, run, tmp_path, harm, cause):
    photo(store, 0)
    before = rows(store.folder / "tinyspot.sqlite")
    harm(path := stored_photo(store))
    assert run(store.folder, "check")[::2] == (1, f"0.png: {path} {cause}\n")
    for name in ("yolo", "crops"):
        status, _, errors = run(store.folder, "export", tmp_path / "out", "--format", name)
        assert (status, "0.png cannot be exported" in errors, (tmp_path / "out").exists()) == (2, True, False)
    assert run(store.folder, "export", tmp_path / "people.csv", "--format", "csv")[0] == 0
    # A CSV has positions, which are stored once they are worked out.
    assert rows(store.folder / "tinyspot.sqlite") | {"placements": []} == before


@pytest.mark.slow
def test_the_app_explains_a_missing_photo_and_adding_it_again_repairs_it(store, tinyspot, weights_folder, tmp_path):
    seeded = photo(store, 0)
    verdicts = count_verdicts(store)
    original = stored_photo(store).rename(tmp_path / "0.png")
    with LiveApp(store.folder, {"TINYSPOT_WEIGHTS": str(weights_folder)}) as app:
        tile = f"{app.url}/tinyspot/frames/{seeded.frame}/tile/0/0/0"
        answer = httpx.get(tile, trust_env=False, timeout=120)
        assert (answer.status_code, "missing or damaged" in answer.json()["error"]) == (404, True)
        assert tinyspot("detect", original, *DETECT).returncode == 0
        assert httpx.get(tile, trust_env=False, timeout=120).is_success
    assert (count(store, schema.sources), count_verdicts(store)) == (1, verdicts)


def test_damaged_weights_are_named_and_cost_no_file(store, tinyspot, weights_folder, tmp_path):
    photos = write_photos(tmp_path / "photos", 3)
    flip(broken := shutil.copyfile(weights_folder / "yolo11n.pt", tmp_path / "site.pt"))
    done = tinyspot("detect", photos, *DETECT, "--model", broken, TINYSPOT_CACHE=str(tmp_path / "cache"))
    assert (done.returncode, done.stderr.count("\n"), "site.pt is damaged" in done.stderr) == (2, 1, True)
    assert (count(store, schema.analyses), count(store, schema.job_files, schema.job_files.c.cause != "")) == (0, 0)


# Building an engine is slow. tests/models damages each kind in the main run.
@pytest.mark.slow
def test_damaged_engines_are_built_again(store, tinyspot, weights_folder, tmp_path):
    photos, cache = write_photos(tmp_path / "photos", 2), tmp_path / "cache"
    assert tinyspot("detect", photos, *DETECT).returncode == 0
    for name in ("yolo11n.pt", "yolo11n-pose.pt"):
        built = openvino_cache.engine_folder(fetch(str(weights_folder / name)))
        copy = shutil.copytree(built, cache / "engines" / built.name, dirs_exist_ok=True)
        for path in [*copy.glob("*.bin"), *copy.glob("*.zip")]:
            flip(path)
    done = tinyspot("detect", photos, *DETECT, TINYSPOT_CACHE=str(cache), TINYSPOT_DATA=str(tmp_path / "other"))
    assert (done.returncode, done.stderr) == (0, "")
    assert analysis(Store(tmp_path / "other")) == analysis(store)


def test_a_damaged_crop_cache_is_made_again(store):
    seeded = seed(store, [(10, 10, 16, 24, 0.5)])
    thumbnail = pictures.thumbnail(store, seeded.frame)
    (cache,) = (store.folder / "cache").glob("*.sqlite")
    cache.write_bytes(b"not a database" * 1000)
    assert pictures.thumbnail(store, seeded.frame) == thumbnail
    assert cache.read_bytes().startswith(b"SQLite")


def test_a_damaged_database_is_reported_and_a_backup_takes_its_place(store, run, tmp_path):
    seeded = seed(store, [(10, 10, 16, 24, 0.5)])
    act(store, "confirm", seeded.frame, *seeded.boxes)
    backup = tmp_path / "b.zip"
    assert run(store.folder, "backup", backup)[0] == 0
    with closing(sqlite3.connect(store.folder / "tinyspot.sqlite")) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        ((page, size),) = db.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'verdicts'"
        )
    folder = shutil.copytree(store.folder, tmp_path / "damaged", ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    with (folder / "tinyspot.sqlite").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    sound = backup.read_bytes()
    for command in (["check"], ["backup", backup, "--overwrite"]):
        status, _, errors = run(folder, *command)
        assert (status, "tinyspot restore FILE --replace" in errors, backup.read_bytes()) == (2, True, sound)
    gc.collect()  # Closes the database, as the end of each command's process would.
    assert [run(folder, *command)[0] for command in (["restore", backup, "--replace"], ["check"])] == [0, 0]
    assert count_verdicts(Store(folder)) == 1


def test_a_newer_database_is_refused_by_every_way_in_and_left_as_it_is(tinyspot, run, tmp_path):
    folder, _ = unpacked(ARCHIVES[-1], tmp_path / "newer")
    with closing(sqlite3.connect(folder / "tinyspot.sqlite")) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    before = files(folder)
    refusal = 2, f"tinyspot: {folder}/tinyspot.sqlite was written by a newer tinyspot. Upgrade tinyspot to open it.\n"
    served = tinyspot("serve", "--port", free_port(), TINYSPOT_DATA=str(folder))
    assert (served.returncode, served.stderr) == refusal
    for command in ("check", "backup b.zip", "detect a.jpg", "import set", "export out --format coco", "train"):
        assert run(folder, *command.split())[::2] == refusal
    assert files(folder) == before
