import random
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction

import numpy as np
import pytest

from detector.photos import RefusedFile
from detector.video import FrameReader, frame_table, is_video, probe, read_frames
from tests.support.footage import number_in, numbered, write_video

COUNT = 45
OPEN_GOP = {"x264-params": "bframes=2:b-adapt=0:scenecut=0:open-gop=1"}
KINDS = {
    "mp4 h264": ("libx264", "mp4", {}),
    "mp4 in fragments": ("libx264", "mp4", {"muxing": {"movflags": "frag_keyframe+empty_moov"}}),
    "mov hevc": ("libx265", "mov", {}),
    "mkv hevc, 10 bits": ("libx265", "matroska", {"pix_fmt": "yuv420p10le"}),
    "mkv mjpeg": ("mjpeg", "matroska", {}),
    "webm with no index": ("libvpx-vp9", "webm", {"muxing": {"live": "1"}, "options": {"deadline": "realtime"}}),
    "avi h264": ("libx264", "avi", {}),
    "avi h264, open gop": ("libx264", "avi", {"options": OPEN_GOP}),
    "avi mpeg4": ("mpeg4", "avi", {"options": {"bf": "2"}}),
    "avi mjpeg": ("mjpeg", "avi", {}),
    "ts h264": ("libx264", "mpegts", {}),
    "ts h264, open gop": ("libx264", "mpegts", {"options": OPEN_GOP}),
    "ts hevc": ("libx265", "mpegts", {}),
    "program stream": ("libx264", "vob", {}),
    "flv": ("libx264", "flv", {}),
    "bare h264": ("libx264", "h264", {}),
    "bare hevc": ("libx265", "hevc", {}),
}


def make(folder, kind, count=COUNT, **more):
    codec, container, settings = KINDS[kind]
    return write_video(folder / "stored", map(numbered, range(count)), codec, container, **settings, **more)


def assert_every_way_agrees(path, frames):
    with closing(FrameReader(path)) as reader:
        for frame in random.Random(0).sample(frames, len(frames)) + frames[:12]:
            assert np.array_equal(reader.at(round(frame.time_s, 3)), frame.rgb), frame.index
        assert [time_s for time_s, _ in reader.play(frames[17].time_s)] == [frame.time_s for frame in frames[17:]]
    sampled = list(read_frames(path, 3))
    later = [frame for frame in sampled if frame.time_s >= 2.05]
    for resumed in read_frames(path, 3, start_s=2.05), read_frames(path, 3, after_index=later[0].index - 1):
        for got, wanted in zip(resumed, later, strict=True):
            assert got[:2] == wanted[:2] and np.array_equal(got.rgb, frames[got.index].rgb)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_each_frame_in_order_and_again_by_time(tmp_path, kind):
    path = make(tmp_path, kind)
    info, frames = probe(path), list(read_frames(path, None))
    assert is_video(path) and info.size_wh == (160, 96)
    assert (info.duration_s, info.rate) == pytest.approx((4.5, 10))
    assert [(frame.index, number_in(frame.rgb)) for frame in frames] == [(n, n) for n in range(COUNT)]
    assert [frame.time_s for frame in frames] == pytest.approx([n / 10 for n in range(COUNT)])
    assert np.abs(frames[20].rgb - numbered(20).astype(int)).mean() < 8
    assert_every_way_agrees(path, frames)


@pytest.mark.parametrize("kind", ["mp4 h264", "mkv hevc, 10 bits", "ts h264", "webm with no index"])
def test_a_late_start_and_a_variable_rate(tmp_path, kind):
    ticks = [36_000 + n + 3 * max(0, n - 20) + 50 * (n > 30) for n in range(COUNT)]
    path = make(tmp_path, kind, ticks=ticks)
    frames = list(read_frames(path, None))
    assert [number_in(frame.rgb) for frame in frames] == list(range(COUNT))
    assert [frame.time_s for frame in frames] == pytest.approx([(tick - ticks[0]) / 10 for tick in ticks])
    assert_every_way_agrees(path, frames)


def test_the_numbered_recording(shared):
    path = shared / "files" / "numbered-variable-rate.mp4"
    frames = list(read_frames(path, None))
    assert [frame.index for frame in frames] == list(range(60))
    assert [frames[n].time_s for n in (30, 44, 45)] == pytest.approx([1, 3.8, 6])
    assert_every_way_agrees(path, frames)


def test_sampling_takes_the_first_frame_of_each_interval_within_the_range(tmp_path):
    path = make(tmp_path, "mp4 h264")
    assert [frame.index for frame in read_frames(path, 2, 0.9, 3)] == [10, 15, 20, 25, 30]
    assert len(list(read_frames(path, 1000))) == COUNT
    assert list(read_frames(path, 2, start_s=60)) == []


def test_joined_streams_whose_clock_starts_again_follow_each_other(tmp_path):
    parts = [write_video(tmp_path / f"{n}.ts", map(numbered, range(n, n + 20))) for n in (0, 20)]
    (path := tmp_path / "joined").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = list(read_frames(path, None))
    assert [(number_in(frame.rgb), round(frame.time_s * 10)) for frame in frames] == [(n, n) for n in range(40)]
    assert_every_way_agrees(path, frames)


def test_a_stream_that_begins_between_key_frames_starts_at_the_next(tmp_path):
    whole = make(tmp_path, "ts h264").read_bytes()
    (path := tmp_path / "late").write_bytes(whole[len(whole) // 8 // 188 * 188 :])
    frames = list(read_frames(path, None))
    assert frames[0][:2] == (0, 0) and [number_in(frame.rgb) for frame in frames] == list(range(10, COUNT))


def test_frames_that_an_edit_list_trims_off_are_not_counted(tmp_path):
    path = make(tmp_path, "mp4 h264", ticks=range(-4, COUNT - 4))
    frames = list(read_frames(path, None))
    assert frames[0][:2] == (0, 0) and [number_in(frame.rgb) for frame in frames] == list(range(4, COUNT))
    assert_every_way_agrees(path, frames)


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (180, False), (270, False), (0, True), (90, True)])
def test_a_turned_picture_comes_out_upright(tmp_path, degrees, mirrored):
    stored = np.rot90(numbered(37)[:, :: -1 if mirrored else 1], -degrees // 90)
    path = write_video(tmp_path / "a.mov", [stored], prepare=lambda s: s.set_display_rotation(degrees, hflip=mirrored))
    assert probe(path).size_wh == (160, 96) and number_in(next(read_frames(path, None)).rgb) == 37


@pytest.mark.parametrize(("aspect", "size_wh"), [(Fraction(2), (320, 96)), (Fraction(1, 2), (160, 192))])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_pixels_are_made_square_without_losing_any(tmp_path, name, aspect, size_wh):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = aspect

    path = write_video(tmp_path / name, [numbered(37)] * 12, prepare=prepare)
    rgb = next(read_frames(path, None)).rgb
    assert probe(path).size_wh == size_wh == rgb.shape[1::-1] and number_in(rgb) == 37


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le"])
@pytest.mark.parametrize(("matrix", "tag"), [("ITU601", "smpte170m"), ("ITU709", "bt709")])
@pytest.mark.parametrize(("levels", "range_tag"), [("MPEG", "tv"), ("JPEG", "pc")])
def test_colours_follow_the_stated_matrix_and_range(tmp_path, pix_fmt, matrix, tag, levels, range_tag):
    green = np.full((32, 32, 3), (20, 220, 40), np.uint8)
    colour, options = (
        {"dst_colorspace": matrix, "dst_color_range": levels},
        {"colorspace": tag, "color_range": range_tag},
    )
    path = write_video(tmp_path / "a.mp4", [green], pix_fmt=pix_fmt, colour=colour, options=options)
    assert next(read_frames(path, None)).rgb[16, 16].tolist() == pytest.approx([20, 220, 40], abs=4)


def test_every_shared_video_shows_the_reference(shared):
    folder = shared / "files" / "videos"
    reference = next(read_frames(folder / "reference.mp4", None)).rgb.astype(int)
    for path in folder.iterdir():
        frames = list(read_frames(path, None))
        assert len(frames) == 12 and np.abs(frames[0].rgb - reference).mean() < 3, path.name


NOON = datetime(2026, 5, 3, 12, 30, 5)


@pytest.mark.parametrize(
    ("stored", "tags", "name", "wanted"),
    [
        ("a.mp4", {"creation_time": "2026-05-03T12:30:05Z"}, "20200101_000000.mp4", NOON.replace(tzinfo=UTC)),
        ("a.mkv", {"creation_time": "2026-05-03T12:30:05Z"}, "", NOON.replace(tzinfo=UTC)),
        (
            "a.mov",
            {"com.apple.quicktime.creationdate": "2026-05-03T12:30:05+0200", "creation_time": "2026-06-01T00:00:00Z"},
            "",
            NOON.replace(tzinfo=timezone(timedelta(hours=2))),
        ),
        ("a.avi", {"date": "2026-05-03 12:30:05"}, "", NOON),
        ("a.mp4", {"creation_time": "1970-01-01T00:00:09Z"}, "VID_20260503_123005.mp4", NOON),
        ("a.mp4", {"date": "2026"}, "ch01_20260503123005_20260503133005.mp4", NOON),
        ("a.mp4", {}, "Recording 2026-05-03 at 12.30.05 PM.mov", NOON),
        ("a.mp4", {}, "DJI_0018 20261399_999999.mp4", None),
    ],
)
def test_the_start_time(tmp_path, stored, tags, name, wanted):
    muxing = {"movflags": "use_metadata_tags"} if stored == "a.mov" else None
    got = probe(write_video(tmp_path / stored, [numbered(0)], "mpeg4", tags=tags, muxing=muxing), name).started_at
    assert repr(got) == repr(wanted)


def test_the_camera(tmp_path):
    assert (
        probe(write_video(tmp_path / "a.mov", [numbered(0)], tags={"make": "DJI", "model": "FC3"})).camera == "DJI FC3"
    )


def test_a_large_file_is_gone_through_once(tmp_path, monkeypatch):
    monkeypatch.setenv("TINYSPOT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(frame_table, "KEPT_FROM_BYTES", 0)
    path = make(tmp_path, "avi h264")
    first = probe(path)
    frame_table._remembered.cache_clear()
    monkeypatch.delattr(frame_table, "_scan")
    assert probe(path) == first and [number_in(frame.rgb) for frame in read_frames(path, 1)] == [0, 10, 20, 30, 40]


def test_a_frame_that_is_not_there_is_refused(tmp_path):
    with closing(FrameReader(make(tmp_path, "mp4 h264"))) as reader, pytest.raises(RefusedFile, match="no readable"):
        reader.at(60)
    with pytest.raises(RefusedFile, match="cannot be opened"):
        FrameReader(tmp_path / "gone")


def test_video_and_tracking_need_no_torch():
    code = (
        "import sys, detector.video, detector.clips, detector.tracking; print({'torch', 'openvino'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
