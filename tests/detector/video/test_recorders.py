import struct
from contextlib import closing
from datetime import datetime

import pytest

from detector.video import BrokeOff, FrameReader, is_video, probe, read_frames
from detector.video.named_times import time_in
from tests.support.footage import number_in, numbered, write_video
from tests.support.recorders import RECORDED, dav, frames_of, hx
from workflows.footage.ingest import Destination, camera_name

EVENING = datetime(2026, 5, 13, 21, 21, 12)


def recordings(tmp_path):
    """Each with the number of its first frame that can be decoded."""
    h264, hevc = frames_of(tmp_path, 30), frames_of(tmp_path, 30, "libx265")
    program = write_video(tmp_path / "ps", map(numbered, range(30)), container="vob").read_bytes()
    return {
        "Hikvision": (b"IMKH".ljust(40, b"\0") + program, 0),
        "H.264 between key frames": (b"".join(h264[3:]), 10),
        "H.264 inside a frame": (b"".join(h264[3:])[9:], 10),
        "H.264 long before a key frame": (h264[3].ljust(5000, b"U") * 400 + b"".join(h264[10:]), 10),
        "HEVC between key frames": (b"".join(hevc[3:]), 10),
        "HXVS": (hx(h264), 0),
        "HXVT with an index": (hx(hevc, b"HXVT") + struct.pack("<4sI", b"HXFI", 200_000).ljust(200_016, b"\0"), 0),
        "DAV": (dav(h264), 0),
    }


def test_recorders_files_are_read_whole_and_at_random(tmp_path):
    for number, (kind, (content, first)) in enumerate(recordings(tmp_path).items()):
        (path := tmp_path / f"upload{number}").write_bytes(content)
        assert is_video(path), kind
        lost = []
        seen = [(number_in(frame.rgb), round(frame.time_s * 10)) for frame in read_frames(path, None, lost=lost)]
        assert (seen, lost) == ([(n, n - first) for n in range(first, 30)], []), kind
        with closing(FrameReader(path)) as reader:
            assert [number_in(reader.at((n - first) / 10)) for n in (28, 12, 21)] == [28, 12, 21], kind


def test_a_damaged_hx_record_is_a_break(tmp_path):
    content = hx(frames_of(tmp_path, 30))
    at = content.index(b"HXVF", len(content) // 2)
    (path := tmp_path / "a.264").write_bytes(content[:at] + b"?" + content[at:])
    with pytest.raises(BrokeOff):
        list(read_frames(path, None))


def test_dahuas_own_clock_comes_before_the_name(tmp_path):
    (path := tmp_path / "a.dav").write_bytes(dav(frames_of(tmp_path, 12)))
    assert probe(path, "20200101_000000.dav").started_at == RECORDED


def test_lost_frames_are_gaps_and_a_slower_pace_is_not(tmp_path):
    ticks = [*range(10), *range(40, 50), *range(70, 250, 20)]
    path, lost = write_video(tmp_path / "a.mkv", map(numbered, range(len(ticks))), ticks=ticks), []
    list(read_frames(path, 3, lost=lost))
    assert lost == [pytest.approx((1, 4))]

    content = write_video(tmp_path / "b.mp4", map(numbered, range(40)), "mjpeg").read_bytes()
    parts = content.split(b"\xff\xd8")
    parts[11:21] = [bytes(len(part)) for part in parts[11:21]]
    (path := tmp_path / "c.mp4").write_bytes(b"\xff\xd8".join(parts))
    list(read_frames(path, None, lost=(lost := [])))
    assert lost == [pytest.approx((1, 2))]


@pytest.mark.parametrize(
    "name",
    [
        *("Gate 2026-05-13 9.21.12pm", "Gate 2026-05-13 09.21.12 p.m.", "2026-5-13 at 9.21.12\u202fPM"),
        *("Gate - 5-13-2026, 9.21.12pm - 5-13-2026, 10.00.00pm", "cam2_13.05.2026_21.21.12", "ch1-05132026212112"),
        *("May 13, 2026 9_21_12 PM", "13-May-2026 21h21m12s", "A260513_212112_212130", "20260513_212112 Amsterdam"),
    ],
)
def test_times_in_names(name):
    assert time_in(name) == (EVENING, False)


def test_a_date_that_could_be_either_way_round_is_a_guess():
    may, march = datetime(2026, 5, 3, 0, 21, 12), datetime(2026, 3, 5, 0, 21, 12)
    assert time_in("5-3-2026, 12.21.12am") == (may, True)
    assert time_in("05.03.2026 00.21.12") == (march, True)
    assert time_in("05.03.2026 00.21.12", written=datetime(2026, 5, 4)) == (may, True)
    assert time_in("05.05.2026 00.21.12") == (may.replace(day=5), False)


@pytest.mark.parametrize(
    "names",
    [
        ("Gate - 5-13-2026, 9.21.12am.mp4", "Gate - 5-14-2026, 10.01.02pm.mp4"),
        ("12.30.05-12.30.08[M][0@0][0].dav", "13.00.00-13.30.00[R][0@0][0].dav"),
    ],
)
def test_one_cameras_files_stay_together(names):
    assert len({camera_name(Destination(1, "A", name), None, (64, 48)) for name in names}) == 1
