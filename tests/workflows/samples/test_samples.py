import shutil

import numpy as np
import pytest

from base.errors import BadRequest
from detector.boxes import iou
from tests.support.learning import served
from workflows import library, samples
from workflows.detection import jobs
from workflows.samples import crowd, hit_uav


@pytest.fixture(autouse=True)
def settings(monkeypatch, tmp_path, weights_folder):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    monkeypatch.setenv("TINYSPOT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_the_crowd_is_tiny_people_who_stand_apart_and_is_the_same_each_time():
    (rgb, xyxy), (again, _) = crowd.painted(), crowd.painted()
    heights = xyxy[:, 3] - xyxy[:, 1]
    assert np.array_equal(rgb, again)
    assert len(xyxy) == crowd.PEOPLE and 12 <= heights.min() < 20 < 35 < heights.max() <= 45
    assert np.count_nonzero(iou(xyxy, xyxy)) == len(xyxy)


def test_thermal_photos_are_added_only_once_all_have_their_checksums(store, shared, tmp_path, monkeypatch):
    (mirror := tmp_path / "mirror").mkdir()
    originals, (*others, last) = shared / "data/hit-uav/train/images", hit_uav.PINS
    for name in others:
        shutil.copyfile(originals / name, mirror / name)

    def start():
        return samples.start_thermal(store, "auto", lambda done, total: None)

    with served(mirror) as (url, asked):
        monkeypatch.setenv("TINYSPOT_DATASET_MIRROR", url)
        with pytest.raises(BadRequest, match=f"(?s)nothing was added.*{last}: refused with HTTP 404"):
            start()
        asked.clear()
        (mirror / last).write_bytes((originals / last).read_bytes()[:-1])
        with pytest.raises(BadRequest, match="checksum"):
            start()
        assert library.collections(store) == {}
        assert not list((tmp_path / "cache/samples").glob(f"*{last}*"))

        shutil.copyfile(originals / last, mirror / last)
        (tmp_path / "cache/samples" / others[0]).write_bytes(b"damaged since")
        job = jobs.progress(store, start())
    assert sorted(asked) == sorted(f"/{name}" for name in (last, last, others[0]))
    assert (job.waiting, job.collection) == (len(hit_uav.PINS), samples.THERMAL)
