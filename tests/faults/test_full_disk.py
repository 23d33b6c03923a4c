"""A real disk that fills up: a tmpfs, mounted where only the test and its processes see it."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import httpx
import pytest

from benchmarks.support.live_app import LiveApp
from storage import media, schema
from storage.store import Store
from tests.faults.running import PATIENCE_S, Reviewer, count, stored_actions, upload, write_photos
from tests.support.fixtures import eventually
from tests.support.learning import brief_recipe, photo
from workflows import tasks
from workflows.detection import jobs
from workflows.tasks import disk_space
from workflows.train import registry, request, trainings

DISK = os.environ.get("TINYSPOT_TEST_DISK")
PHOTOS = 40


def on_a_small_disk(test):
    """Outside a mount namespace, the test becomes one that runs it inside."""

    def outside(request, tmp_path):
        mount = f'mount -t tmpfs -o size={media.SPARE_BYTES + 150 * 2**20} none "$TINYSPOT_TEST_DISK" && exec "$@"'
        inside = "unshare", "--map-root-user", "--mount", "sh", "-c", mount, "-"
        (tmp_path / "disk").mkdir()
        options = {"env": os.environ | {"TINYSPOT_TEST_DISK": str(tmp_path / "disk")}, "cwd": request.config.rootpath}
        if not shutil.which("unshare") or subprocess.run([*inside, "true"], **options).returncode:
            pytest.skip("this machine lets no process mount a disk of its own")
        own = "-q", "-m", "", "--basetemp", tmp_path / "inside", request.node.nodeid
        assert subprocess.run([*inside, sys.executable, "-m", "pytest", *own], **options).returncode == 0

    return test if DISK else outside


@pytest.fixture
def store():
    return Store(Path(DISK, "data"))


def fill(leaving=0):
    with suppress(OSError), Path(DISK, "filler").open("ab", buffering=0) as file:
        while not leaving or shutil.disk_usage(DISK).free > leaving:
            file.write(bytes(2**20))


def free():
    Path(DISK, "filler").unlink()


@on_a_small_disk
def test_a_full_disk_is_explained_and_the_work_goes_on_once_there_is_room(
    store, weights_folder, run, tmp_path, monkeypatch
):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    photos, seeded = write_photos(tmp_path / "photos", PHOTOS), photo(store, 0)
    steps = [{"kind": "reject", "frame": seeded.frame, "box": box} for box in seeded.boxes]
    with LiveApp(store.folder) as app:
        reviewer = Reviewer(app.url, store, "bo")
        job = upload(app.url, photos)
        eventually(lambda: jobs.progress(store, job).new, PATIENCE_S)

        # Nearly full: the job stands back, and verdicts are saved.
        fill(leaving=50 * 2**20)
        eventually(lambda: jobs.progress(store, job).note == disk_space.WAITING, PATIENCE_S)
        reviewer.send(steps)
        assert (len(reviewer.acknowledged), reviewer.errors) == (1, [])

        # To the last byte. The journal has some room of its own left.
        fill()
        while not reviewer.errors:
            reviewer.send(steps, last := f"action-{len(reviewer.acknowledged)}")
        assert "is full" in reviewer.errors[0]
        assert stored_actions(store, "bo") == sorted(reviewer.acknowledged)
        asked = {"collection": "Site", "detail": "640", "bytes": 1}
        assert "Not enough disk space" in httpx.post(f"{app.url}/tinyspot/open_job", json=asked, trust_env=False).text
        for command in (["detect", photos], ["backup", DISK], ["export", f"{DISK}/out", "--format", "coco"]):
            status, _, errors = run(store.folder, *command)
            assert (status, errors.count("\n"), "space" in errors) == (2, 1, True), errors
        assert sorted(path.name for path in Path(DISK).iterdir()) == ["data", "filler"]
        assert run(store.folder, "backup", tmp_path / "elsewhere.zip")[0] == 0

        free()
        reviewer.send(steps, last)
        eventually(lambda: not jobs.progress(store, job).waiting, PATIENCE_S)
    assert (last in reviewer.acknowledged, stored_actions(store, "bo")) == (True, sorted(reviewer.acknowledged))
    done = jobs.progress(store, job)
    assert (done.new + done.known, done.problems, count(store, schema.analyses)) == (PHOTOS, [], PHOTOS + 1)
    assert run(store.folder, "check")[0] == 0


@pytest.mark.slow
@on_a_small_disk
def test_detect_stops_at_a_disk_that_fills_at_once_and_finishes_when_run_again(store, tinyspot, tmp_path, capfd):
    photos = write_photos(tmp_path / "photos", PHOTOS)
    with tinyspot("detect", photos, "--detail", "640", wait=False) as first:
        eventually(lambda: count(store, schema.analyses), PATIENCE_S)
        fill()
    assert (first.returncode, "is full" in capfd.readouterr().err) == (2, True)
    free()
    assert tinyspot("detect", photos, "--detail", "640").returncode == 0
    assert (count(store, schema.analyses), [job.problems for job in jobs.recent(store, 2)]) == (PHOTOS, [[], []])
    assert tinyspot("check").returncode == 0


@pytest.mark.slow
@on_a_small_disk
def test_a_training_waits_for_room(store, weights_folder, monkeypatch):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    monkeypatch.setenv("TINYSPOT_ENGINE", "pytorch")
    (collection,) = {photo(store, number).collection for number in range(3)}
    task_id = trainings.start(store, request.make(store, request.TrainingData([collection]), brief_recipe(store, 4)))
    fill_once = cache(lambda: fill(leaving=4 * 2**20))
    training = threading.Thread(target=tasks.perform, args=[store, task_id, lambda *_: fill_once()], daemon=True)
    training.start()
    eventually(lambda: trainings.unfinished(store)[0].note == disk_space.WAITING, PATIENCE_S)
    free()
    training.join(PATIENCE_S)
    assert (trainings.unfinished(store), len(registry.listed(store))) == ([], 1)
