"""A crash is held against the work in hand, and a kill from outside is not."""

import os
import signal
import subprocess
import sys

import pytest

from storage import schema
from storage.queries import jobs, sources
from storage.queries import tasks as stored_tasks
from tests.faults.running import PATIENCE_S, count, strips
from tests.support.fixtures import eventually
from tests.support.footage import write_video
from workflows import library, tasks
from workflows.detection.analyser import Analyser
from workflows.detection.networks import Networks
from workflows.tasks import crashes


def ends(store, number, file=None, task=None):
    """A process begins them, and is ended by this signal."""
    child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"], cwd=store.folder)
    witness = crashes.Witness(store, child)
    with store.db.write() as db, pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "getpid", lambda: child.pid)
        jobs.begin_file(db, file)
        stored_tasks.begin(db, task)
    child.send_signal(number)
    eventually(witness.has_ended)


def waiting_file(store):
    with store.db.write() as db:
        model = {"model_name": "made-up", "model_path": "", "detail": "auto"}
        job = jobs.create(db, collection_id=sources.ensure_collection(db, "Beach"), **model)
        jobs.add_files(db, job, [("a.png", store.folder / "missing.png")])
        return jobs.waiting(db)[-1].id


def fate(store, file, task):
    """Where each is let through, it fails for a reason of its own."""
    Analyser(store, Networks()).process(file)
    tasks.perform(store, task)
    with store.db.read() as db:
        return jobs.problems(db, file)[0][1], stored_tasks.get(db, task).error


def waiting_task(store):
    return tasks.start(store, "clip", "A clip", None, {"collection": 1, "recording": 1, "min_score": 0})


def test_kills_from_outside_set_nothing_aside_but_cannot_go_on_for_ever(either_store):
    store = either_store
    file, task = waiting_file(store), waiting_task(store)
    for number in (signal.SIGKILL, signal.SIGTERM) * 3:
        ends(store, number, file, task)
    assert fate(store, file, task) == (
        "it could not be copied: No such file or directory",
        "That recording is no longer in this collection.",
    )
    file, task = waiting_file(store), waiting_task(store)
    for _ in range(crashes.MAX_ATTEMPTS):
        ends(store, signal.SIGKILL, file, task)
    assert all("from outside or for lack of memory" in cause for cause in fate(store, file, task))


def test_three_crashes_end_a_file_or_a_task_but_not_a_task_beside_the_file(either_store):
    store = either_store
    file, beside, alone = waiting_file(store), waiting_task(store), waiting_task(store)
    for _ in range(3):
        ends(store, signal.SIGSEGV, file, beside)
        ends(store, signal.SIGABRT, task=alone)
    assert ["kept crashing" in cause for cause in fate(store, file, beside)] == [True, False]
    assert "kept crashing" in fate(store, file, alone)[1]
    assert [crashes.is_crash(-signal.SIGKILL, out_of_memory) for out_of_memory in (False, True)] == [False, True]


def test_detect_says_that_its_collection_was_deleted(tinyspot, store, tmp_path, capfd):
    write_video(tmp_path / "pan.mp4", strips(60), rate=3)
    with tinyspot("detect", tmp_path / "pan.mp4", "--detail", "640", wait=False) as running:
        eventually(lambda: count(store, schema.sources), PATIENCE_S)
        library.delete(store, *library.collections(store), None)
    assert (running.returncode, capfd.readouterr().err) == (2, "tinyspot: That job's collection has been deleted.\n")
