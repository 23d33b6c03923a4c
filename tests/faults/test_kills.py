"""SIGKILL at seeded moments of ingest, detection and export."""

import random
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from benchmarks.support.live_app import LiveApp
from models.weights import fetch
from storage import schema
from storage.queries import tasks as stored_tasks
from storage.queries.filters import Filter
from storage.store import Store
from tests.faults.data_folders import count_files, files
from tests.faults.running import (
    PATIENCE_S,
    VICTIMS,
    Reviewer,
    analysis,
    count,
    kill,
    moment,
    stored_actions,
    upload,
    write_footage,
    write_photos,
)
from tests.support.fixtures import count_verdicts, eventually
from tests.support.learning import data_set, photo
from workflows import tasks
from workflows.detection import jobs
from workflows.detection.analyser import Analyser
from workflows.detection.networks import Networks
from workflows.exchange import export_task, exporting
from workflows.footage.inputs import gather
from workflows.model_choice import Models

PHOTOS, FRAMES = 30, 240
DETECT = "--detail", "640"
# The frames of video, and a seed. tests/cli/test_detect.py has the main run's kill in a video.
CASES = [(0, 0), *(pytest.param(FRAMES, seed, marks=pytest.mark.slow) for seed in range(1, 6))]


@pytest.fixture(scope="module")
def site(request, tmp_path_factory, weights_folder):
    """Footage, and its analysis where nothing goes wrong."""
    footage = write_footage(tmp_path_factory.mktemp("footage"), PHOTOS, request.param)
    store = Store(tmp_path_factory.mktemp("undisturbed"))
    models = Models(*(fetch(str(weights_folder / name)) for name in ("yolo11n.pt", "yolo11n-pose.pt")))
    jobs.start(store, jobs.Request("Site", models, "640"), inputs := gather([footage], store.folder))
    analyser = Analyser(store, Networks())
    for file_id in range(1, len(inputs.files) + 1):
        analyser.process(file_id)
    assert count(store, schema.proposals) > 3 * count(store, schema.analyses) == 3 * (PHOTOS + request.param)
    return footage, analysis(store)


@pytest.mark.parametrize(("site", "seed"), CASES, indirect=["site"])
def test_detect_killed_in_ingest_and_detection(site, seed, tinyspot, store, run):
    (footage, undisturbed), rng, running = site, random.Random(seed), None
    spans = [(schema.sources, 1, 2), (schema.analyses, 4, PHOTOS // 3)]
    spans += [(schema.analyses, PHOTOS + 1, PHOTOS + 24)] * (footage / "pan.mp4").exists()
    for turn, (table, least, most) in enumerate(spans):
        running = running or tinyspot("detect", footage, *DETECT, wait=False)
        moment(rng, partial(count, store, table), least, most)
        kill(running.pid, victim := VICTIMS[(seed + turn) % 3])
        if victim != "worker":
            running.wait()
            running = None
    assert (running or tinyspot("detect", footage, *DETECT, wait=False)).wait() == 0
    assert count(store, schema.job_files, schema.job_files.c.attempts > 1), "no kill met a file under way"
    assert analysis(store) == undisturbed
    assert [job.problems for job in jobs.recent(store, 9) if job.problems or job.waiting] == []
    assert run(store.folder, "check")[0] == 0


# tests/browser has the main run's kills of the server.
@pytest.mark.slow
@pytest.mark.parametrize(("site", "seed"), CASES, indirect=["site"])
def test_the_app_killed_in_upload_detection_and_export(site, seed, store, weights_folder, run, tmp_path):
    (footage, undisturbed), rng, out = site, random.Random(seed), tmp_path / "labels"

    def crash(victim):
        acknowledged = set(reviewer.acknowledged)
        kill(app.process.pid, victim)
        assert acknowledged <= set(stored_actions(store, "ann"))
        if victim != "worker":
            app.process.wait()
            app.start()

    with LiveApp(store.folder, {"TINYSPOT_WEIGHTS": str(weights_folder)}) as app, ThreadPoolExecutor(1) as pool:
        with Reviewer(app.url, store, "ann").at_work(0.5) as reviewer:
            job = pool.submit(upload, app.url, footage)
            moment(rng, lambda: count(store, schema.job_files), 2, PHOTOS // 2)
            crash(VICTIMS[seed % 2 * 2])
            eventually(lambda: reviewer.acknowledged, PATIENCE_S)
            moment(rng, lambda: count(store, schema.analyses), 4, PHOTOS // 2)
            crash(VICTIMS[(seed + 2) % 3])
            eventually(lambda: job.done() and not jobs.progress(store, job.result()).waiting, PATIENCE_S)
        assert (jobs.progress(store, job.result()).problems, analysis(store)) == ([], undisturbed)

        frames = range(1, count(store, schema.frames) + 1)
        reviewer.send([{"kind": "complete", "frame": frame} for frame in frames])
        export = exporting.Export("yolo", Filter())
        export_task.start(store, export, "Labels", str(out))
        moment(rng, lambda: count_files(out), 1, 10)
        crash(VICTIMS[(seed + 1) % 3])
        eventually(lambda: tasks.of_kind(store, "export")[0].state != "waiting", PATIENCE_S)
    assert (reviewer.errors, stored_actions(store, "ann")) == ([], sorted(reviewer.acknowledged))
    assert tasks.of_kind(store, "export")[0].error is None
    exporting.write(store, export, tmp_path / "again", lambda *_: None)
    assert files(out) == files(tmp_path / "again")
    assert run(store.folder, "check")[0] == 0


def test_an_export_killed_once_it_is_written_is_not_in_its_own_way(store, tmp_path):
    photo(store, 0)
    task_id = export_task.start(store, exporting.Export("coco", Filter()), "Labels", str(tmp_path / "labels.zip"))
    with store.db.read() as db:
        asked = stored_tasks.get(db, task_id).asked
    export_task.run_task(store, asked, tasks.Running(store, task_id))
    tasks.perform(store, task_id)
    tasks.perform(store, export_task.start(store, exporting.Export("coco", Filter()), "Another", asked["out"]))
    assert [task.state for task in tasks.of_kind(store, "export")] == ["failed", "done"]


CRASH_ON_READING = """
import os, resource, signal, sys

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

def crash(event, details):
    if event == "open" and str(details[0]).endswith("001.png"):
        os.kill(os.getpid(), signal.SIGSEGV)

sys.addaudithook(crash)
"""


def test_a_file_that_kills_the_worker_is_set_aside_by_name(tinyspot, store, tmp_path):
    photos = write_photos(tmp_path / "photos", 4)
    (tmp_path / "sitecustomize.py").write_text(CRASH_ON_READING)
    done = tinyspot("detect", photos, *DETECT, PYTHONPATH=str(tmp_path))
    cause = "set aside, because it kept crashing the worker, or using up the memory"
    assert (done.returncode, done.stderr) == (1, f"{photos / '001.png'}: {cause}\n")
    assert count(store, schema.analyses) == 3


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_import_export_and_backup_killed_finish_when_run_again(seed, tinyspot, store, run, tmp_path):
    rng, labelled, out = random.Random(seed), data_set(tmp_path / "set", range(200)), tmp_path / "out"

    def killed(done, *command):
        with tinyspot(*command, wait=False) as process:
            moment(rng, done, 1, 20)
            process.kill()
        assert (process.returncode, run(store.folder, *command)[::2]) == (-signal.SIGKILL, (0, ""))

    killed(lambda: count(store, schema.sources), "import", labelled, "--verified")
    assert [count(store, table) for table in (schema.sources, schema.proposals)] == [200, 1600]
    assert count_verdicts(store, kind="confirm") == 1600
    killed(lambda: count_files(out), "export", out, "--format", "yolo")
    run(store.folder, "export", tmp_path / "again", "--format", "yolo")
    assert files(out) == files(tmp_path / "again")
    killed(lambda: 20 * count_files(tmp_path / "backups"), "backup", tmp_path / "backups/b.zip")
    assert list(files(tmp_path / "backups")) == ["b.zip"]
    assert run(tmp_path / "new", "restore", tmp_path / "backups/b.zip")[0] == run(tmp_path / "new", "check")[0] == 0
