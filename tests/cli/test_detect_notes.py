import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.support.footage import numbered, write_video
from workflows.video import recording_details, timelines


def test_whatever_was_not_searched_is_said(tinyspot, store, tmp_path):
    (folder := tmp_path / "in").mkdir()
    ticks = [*range(10), *range(40, 50)]
    write_video(folder / "Gate 5-3-2026, 9.21.12pm.ps", map(numbered, range(20)), container="mpegts", ticks=ticks)
    tifffile.imwrite(folder / "stack.tif", np.zeros((2, 32, 32), np.uint8))
    Image.fromarray(numbered(0)).save(cut := folder / "cut.jpg")
    cut.write_bytes(cut.read_bytes()[:-40])
    for name in ("a.irf", "b.IRF", "notes.txt"):
        (folder / name).touch()

    done = tinyspot("detect", folder, "--detail", "640", "--rate", "1")
    assert done.returncode == 1 and "3 analysed" in done.stdout
    assert "stack.tif: only the TIFF's first page is read, and page 2 is left out" in done.stderr
    assert "Skipped 3 files of other types: 2 .irf, 1 .txt" in done.stdout
    assert "cut.jpg: the file stops just short" in done.stdout and "no readable frames from 0:01." in done.stdout
    (timeline,) = timelines.listed(store, None)
    with store.db.read() as db:
        assert timelines.gaps(db, timeline) == [pytest.approx((1, 4), abs=0.25)]
    assert f"{timeline.time_of_day(0):%m-%d %H:%M}" == "05-03 21:21"
    assert "day and month" in recording_details.start_source(timeline.recordings[0])
