import os
from pathlib import PurePath

import pytest

from base.errors import BadRequest
from workflows.detection import jobs
from workflows.footage.inputs import gather
from workflows.names import seconds


def test_a_folder_gives_its_media_and_passes_over_the_rest(tmp_path):
    names = ["a.JPG", "deep/er/b.mp4", "a.SRT", "a.txt", ".DS_Store", "._a.JPG", "__MACOSX/a.jpg", "data/media/c.jpg"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"12345")
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    inputs = gather([tmp_path, tmp_path / "a.JPG"], tmp_path / "data")
    assert ([PurePath(name).name for name, _ in inputs.files], inputs.refused, inputs.bytes) == (
        ["a.JPG", "b.mp4"],
        [],
        5,
    )


def test_what_cannot_be_read_is_refused_by_name_on_one_line(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    refused = dict(gather([tmp_path / "two\nlines.jpg", tmp_path / "pipe.jpg"], tmp_path / "data").refused)
    assert refused == {
        f"{tmp_path}/two\ufffdlines.jpg": "it cannot be read: No such file or directory",
        f"{tmp_path}/pipe.jpg": "not an ordinary file",
    }


def test_times_into_a_video():
    assert [seconds(text) for text in ("90", "1:30.5", "1:00:00")] == [90, 90.5, 3600]


@pytest.mark.parametrize("fields", [{"rate": 0}, {"rate": float("nan")}, {"start_s": 5, "end_s": 5}, {"start_s": -1}])
def test_senseless_sampling_is_refused(fields):
    with pytest.raises(BadRequest):
        jobs.Sampling(**fields)
