import shutil
import signal

import pytest

from storage.queries import models
from tests.support.fixtures import eventually
from tests.support.learning import brief_recipe, data_set, served
from workflows.detection import jobs
from workflows.train import registry, trainings

NO_BUILD = {"TINYSPOT_ENGINE": "pytorch"}


@pytest.mark.slow
def test_a_starter_is_downloaded_resumed_adopted_and_never_held_out_from_its_heir(store, tinyspot, tmp_path):
    folder = data_set(tmp_path / "set", range(56))
    (tmp_path / "mirror").mkdir()
    shutil.make_archive(tmp_path / "mirror/HIT-UAV", "zip", folder)
    out, recipe = tmp_path / "out/new model.pt", brief_recipe(store, 15)
    with served(tmp_path / "mirror") as (url, asked):
        own = NO_BUILD | {"TINYSPOT_DATASET_MIRROR": url, "TINYSPOT_CACHE": str(tmp_path / "cache"), "no_proxy": "*"}
        starter = "--starter", "hit-uav", "--accept-terms"
        with tinyspot("train", *starter, "--recipe", recipe, "--out", out, wait=False, **own) as first:
            (training,) = eventually(lambda: trainings.unfinished(store))
            eventually(lambda: trainings.curves(store, training.id)[0], 120)
            first.send_signal(signal.SIGINT)
        assert first.returncode == 130
        resumed = tinyspot("train", "--resume", **own)
    assert (resumed.returncode, resumed.stderr, asked) == (0, "", ["/HIT-UAV.zip"])
    assert "To use it: tinyspot models adopt hit-uav-1 --default" in resumed.stdout
    assert out.read_bytes() == (store.folder / "models/hit-uav-1.pt").read_bytes()
    assert not any((store.folder / "results").iterdir())

    assert tinyspot("models", "adopt", "hit-uav-1", "--default").returncode == 0
    assert tinyspot("detect", folder / "images/0.png", **NO_BUILD).returncode == 0
    assert jobs.recent(store, 1)[0].model == "hit-uav-1"

    others = data_set(tmp_path / "others", range(60, 64))
    data = "--dataset", others, "--val", data_set(tmp_path / "val", [70]), "--test", folder
    assert tinyspot("train", *data, "--recipe", brief_recipe(store, 1), **NO_BUILD).returncode == 0
    heir, parent = registry.listed(store)
    assert (heir.record.start, heir.record.terms) == (parent.name, parent.record.terms)
    assert heir.record.comparison.new.pictures == parent.record.comparison.new.pictures == 8
    registry.delete(store, parent.id)
    with store.db.read() as db:
        assert len(models.pictures_seen_by(db, heir.sha256)) == 48 + 5
