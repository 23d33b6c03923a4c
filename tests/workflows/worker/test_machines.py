import json
import os
import shutil
import signal
import sys
import zipfile
from contextlib import suppress
from datetime import timedelta

import psutil
import pytest
from sqlalchemy import select, text, update

from storage import schema
from storage.backends import roster
from storage.queries import jobs as stored_jobs
from storage.queries import tasks as stored_tasks
from storage.queries.filters import Filter
from storage.schema.machines import workers
from storage.store import Store
from tests.support.fixtures import act, eventually, record, seed
from workflows import model_choice, tasks
from workflows.detection import coco_output, jobs
from workflows.exchange import export_task
from workflows.exchange.exporting import Export
from workflows.footage import shared_folder
from workflows.footage.inputs import gather
from workflows.model_choice import Models
from workflows.worker import machines

PATIENCE_S = 300


@pytest.fixture
def shared_store(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("TINYSPOT_MACHINE", "desk")
    return Store(tmp_path / "data")


@pytest.fixture
def start_worker():
    """`tinyspot worker` as a machine of that name, which has no weights of its own."""
    started = []

    def start(store, machine, *options):
        own = {"TINYSPOT_DATA": str(store.folder), "TINYSPOT_MACHINE": machine, "TINYSPOT_WEIGHTS": ""}
        started.append(psutil.Popen([sys.executable, "-m", "tinyspot", "worker", *options], env=os.environ | own))
        return started[-1]

    yield start
    for command in started:
        kill(command)


def kill(command):
    with suppress(psutil.NoSuchProcess):
        for process in [command, *command.children(recursive=True)]:
            process.kill()
    command.wait()


def machines_by_file(db):
    """Who has each file that is being analysed."""
    query = "SELECT deduplication_id::int, machine FROM dbos.workflow_status JOIN machines.workers ON id = executor_id"
    return dict(db.execute(text(f"{query} WHERE status = 'PENDING' AND queue_name = 'file'")).all())


def fall_silent(store, machine):
    with store.db.direct() as db:
        long_ago = workers.c.seen_at - timedelta(seconds=roster.SILENT_S)
        db.execute(update(workers).filter_by(machine=machine).values(seen_at=long_ago))


def coco(store, job_id, file):
    coco_output.write_coco(store, job_id, file)
    return json.loads(file.read_text())


@pytest.mark.parametrize("fate", ["killed", pytest.param("paused", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_lost_workers_files_are_handed_on_and_the_result_is_a_single_workers(
    shared_store, start_worker, shared, weights_folder, tmp_path, monkeypatch, fate
):
    store, footage = shared_store, tmp_path / "footage"
    shutil.copytree(weights_folder, tmp_path / "weights")
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(tmp_path / "weights"))
    footage.mkdir()
    for file in sorted((shared / "data/coco-people/test/images").iterdir())[:4]:
        shutil.copy(file, footage)
    shutil.copy(shared / "data/video/street.mp4", footage)
    models = model_choice.prepare("yolo11n")
    # Posture takes most of the time, so it is left to the slow case.
    request = jobs.Request("Street", models if fate == "paused" else Models(models.detector), "640", jobs.Sampling(10))

    commands = {machine: start_worker(store, machine) for machine in ("desk", "other")}
    eventually(lambda: len(machines.workers(store)) == 2, PATIENCE_S)
    job_id = jobs.start(store, request, gather([footage], store.folder))

    def lose_the_one_with_the_video():
        # No worker commits meanwhile, so the video is partly stored when it happens.
        with store.db.write() as db:
            for video in stored_jobs.under_way(db, job_id):
                machine = machines_by_file(db)[video.id]
                (process,) = commands[machine].children()
                kill(commands[machine]) if fate == "killed" else process.suspend()
                return machine, process, video
        return None

    def has_gone_on():
        with store.db.read() as db:
            return stored_jobs.waiting_file(db, video.id) != video and machines_by_file(db).get(video.id) != lost

    lost, process, video = eventually(lose_the_one_with_the_video, PATIENCE_S)
    if fate == "paused":
        fall_silent(store, lost)
        eventually(has_gone_on, PATIENCE_S)
        process.resume()
        eventually(lambda: not process.is_running() and len(machines.workers(store)) == 2, PATIENCE_S)
    eventually(lambda: not jobs.progress(store, job_id).waiting, PATIENCE_S)
    assert jobs.progress(store, job_id).new == 5
    assert len(machines.workers(store)) == (1 if fate == "killed" else 2)
    together = coco(store, job_id, tmp_path / "together.json")
    eventually(lambda: not list(store.media.incoming.iterdir()))

    monkeypatch.delenv("TINYSPOT_DATABASE_URL")
    alone = Store(tmp_path / "alone")
    job_id = jobs.start(alone, request, gather([footage], alone.folder))
    start_worker(alone, "alone")
    eventually(lambda: not jobs.progress(alone, job_id).waiting, PATIENCE_S)
    assert len(together["annotations"]) > 300
    assert together == coco(alone, job_id, tmp_path / "alone.json")


def test_a_job_needs_nothing_but_the_data_folder_wherever_that_is_mounted(shared_store, weights_folder, tmp_path):
    store, video = shared_store, tmp_path / "card" / "DJI_1.MP4"
    video.parent.mkdir()
    video.write_bytes(b"film")
    video.with_suffix(".SRT").write_bytes(b"flight")
    video.with_name("gone.jpg").touch()
    os.utime(video, (0, 1_780_000_000))
    models = Models(model_choice.weights.fetch(str(weights_folder / "yolo11n.pt")))
    job_id = jobs.start(store, jobs.Request("Flight", models, "640"), gather([video.parent], store.folder))
    video.with_name("gone.jpg").unlink()
    with store.db.read() as db:
        assert stored_jobs.next_files(db, None, 9) == stored_jobs.next_files(db, "other", 9) == []
        file_ids = stored_jobs.next_files(db, "desk", 9)
    for file_id in file_ids * 2:
        shared_folder.copy_in(store, file_id)

    other = Store(store.folder.rename(tmp_path / "mount"))
    with other.db.read() as db:
        (file,), job = stored_jobs.waiting(db), stored_jobs.get(db, job_id)
        assert stored_jobs.next_files(db, None, 9) == [file.id]
        assert stored_jobs.sidecar(db, job_id, str(video.with_suffix("")).lower()) == b"flight"
    (path,) = other.media.incoming.iterdir()
    assert path == stored_jobs.path_of(file, other.folder)
    assert (path.read_bytes(), path.stat().st_mtime, video.exists()) == (b"film", 1_780_000_000, True)
    assert (other.folder / job.model_path).read_bytes() == (weights_folder / "yolo11n.pt").read_bytes()
    assert jobs.progress(other, job_id).problems == [
        (str(video.with_name("gone.jpg")), "it could not be copied: No such file or directory")
    ]


def test_a_task_that_names_a_path_is_left_to_its_machine(shared_store, tmp_path):
    for asked in ({"out": None, "name": "a/b"}, {"sets": [{"path": str(tmp_path)}]}):
        tasks.start(shared_store, "export", "Labels", None, asked)
    with shared_store.db.read() as db:
        assert [task.machine for task in stored_tasks.waiting(db, ["export"])] == [None, "desk"]


HOLD_UP = """
import os, sys, time

def hold_up(event, arguments):
    while event == "open" and str(arguments[0]) == {file!r} and os.path.exists({gate!r}):
        time.sleep(0.05)

sys.addaudithook(hold_up)
"""


@pytest.fixture
def stuck_export(tmp_path, monkeypatch):
    """An export whose one photo is slow to open. Gives its id, and a function that lets it go on."""

    def start(store):
        photo = seed(store, [(10, 10, 16, 24, 0.5)])
        act(store, "confirm", photo.frame, *photo.boxes)
        act(store, "complete", photo.frame)
        with store.db.read() as db:
            file = store.media.path(db.scalar(select(schema.sources.c.sha256).filter_by(id=photo.source)))
        gate = tmp_path / "sitecustomize.py"
        gate.write_text(HOLD_UP.format(file=str(file), gate=str(gate)))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        return export_task.start(store, Export("coco", Filter(photo.collection)), "Labels", None), gate.unlink

    return start


def state_of(store, task_id):
    with store.db.read() as db:
        return stored_tasks.get(db, task_id).state


@pytest.mark.slow
def test_a_paused_workers_task_is_handed_on_and_stays_whole_when_it_wakes(shared_store, start_worker, stuck_export):
    store = shared_store
    task_id, let_go = stuck_export(store)
    first = start_worker(store, "one")
    eventually(lambda: list(tasks.folder_of(store, task_id).glob("*/*")), PATIENCE_S)
    (process,) = first.children()
    process.suspend()
    let_go()
    fall_silent(store, "one")
    start_worker(store, "two")
    eventually(lambda: state_of(store, task_id) == "done", PATIENCE_S)
    made = tasks.file_of(store, task_id).read_bytes()

    process.resume()
    eventually(lambda: not process.is_running())
    assert tasks.file_of(store, task_id).read_bytes() == made
    assert any(name.endswith(".png") for name in zipfile.ZipFile(tasks.file_of(store, task_id)).namelist())


@pytest.mark.slow
def test_a_local_worker_hands_its_files_in_and_analyses_none(shared_store, start_worker, weights_folder, tmp_path):
    store, photo = shared_store, tmp_path / "a.jpg"
    photo.write_bytes(b"any worker that read this would refuse it")
    models = Models(model_choice.weights.fetch(str(weights_folder / "yolo11n.pt")))
    job_id = jobs.start(store, jobs.Request("Flight", models, "640"), gather([photo], store.folder))
    anywhere, here = (
        export_task.start(store, Export("csv", Filter()), "People", out) for out in (None, f"{tmp_path}/a.csv")
    )
    start_worker(store, "desk", "--local-only")
    eventually(lambda: state_of(store, here) != "waiting" and list(store.media.incoming.iterdir()), PATIENCE_S)
    assert (state_of(store, anywhere), jobs.progress(store, job_id).waiting) == ("waiting", 1)


def test_on_sqlite_it_is_the_one_worker_and_a_long_task_holds_up_no_other_kind(start_worker, stuck_export, tmp_path):
    store = Store(tmp_path / "50% ?a=b")
    stuck, _ = stuck_export(store)
    video = record(store, {}, count=2)
    command = start_worker(store, "alone")
    eventually(tasks.folder_of(store, stuck).exists, PATIENCE_S)
    span = {"collection": video.collection, "recording": video.source, "min_score": 0, "to_s": 1}
    clip = tasks.start(store, "clip", "A clip", video.collection, span)
    eventually(lambda: state_of(store, clip) != "waiting")
    assert (state_of(store, clip), state_of(store, stuck)) == ("done", "waiting")
    (process,) = command.children()
    command.send_signal(signal.SIGTERM)
    assert (command.wait(), process.is_running()) == (0, False)
