"""Everyone at once, on one SQLite file."""

from contextlib import ExitStack

import pytest

from benchmarks.support.live_app import LiveApp
from models.weights import fetch
from storage import schema
from storage.store import Store
from tests.faults.running import PATIENCE_S, Reviewer, count, stored_actions, write_photos
from tests.support.fixtures import eventually
from tests.support.learning import data_set
from workflows import model_choice
from workflows.backup import checking, restoring, saving
from workflows.detection import jobs
from workflows.footage.inputs import gather

PHOTOS, IMPORTED = 500, 40


@pytest.mark.slow
@pytest.mark.parametrize("pause_s", [1.5, 0.01])
def test_five_reviewers_an_import_and_a_backup_during_a_job(pause_s, store, tinyspot, weights_folder, tmp_path, capfd):
    photos, labelled = write_photos(tmp_path / "photos", PHOTOS, 32), data_set(tmp_path / "set", range(IMPORTED))
    models = model_choice.Models(fetch(str(weights_folder / "yolo11n.pt")))
    with LiveApp(store.folder, {"TINYSPOT_WEIGHTS": str(weights_folder)}) as app, ExitStack() as team:
        job = jobs.start(store, jobs.Request("Flight", models, "640"), gather([photos], store.folder))
        eventually(lambda: count(store, schema.proposals), PATIENCE_S)
        importing = team.enter_context(tinyspot("import", labelled, "--verified", wait=False))
        reviewers = [team.enter_context(Reviewer(app.url, store, name).at_work(pause_s)) for name in "ABCDE"]
        eventually(lambda: all(reviewer.acknowledged for reviewer in reviewers), PATIENCE_S)
        saved = {action for reviewer in reviewers for action in reviewer.acknowledged}
        eventually(lambda: count(store, schema.frames, schema.frames.c.state == "complete"), PATIENCE_S)
        backup = saving.back_up(store, tmp_path / "b.zip", False, True, lambda *_: None)
        assert backup.unfinished, "the job must outlast the start of the rest"
        assert importing.wait() == 0
        eventually(lambda: not count(store, schema.job_files, schema.job_files.c.state == "waiting"), 3 * PATIENCE_S)

    assert "locked" not in capfd.readouterr().err
    assert [error for reviewer in reviewers for error in reviewer.errors] == []
    judged = [action for reviewer in reviewers for action in reviewer.acknowledged]
    assert stored_actions(store, *"ABCDE") == sorted(judged)
    assert (jobs.progress(store, job).new, jobs.progress(store, job).problems) == (PHOTOS, [])
    assert count(store, schema.frames, schema.frames.c.state == "complete") == IMPORTED
    restored = restoring.restore(backup.path, tmp_path / "restored", False, lambda *_: None)
    assert (restored.manifest.lacks, saved - set(stored_actions(Store(tmp_path / "restored"), *"ABCDE"))) == ([], set())
    for folder in (store.folder, tmp_path / "restored"):
        assert checking.check(Store(folder), True, lambda *_: None).problems == []
