import socket
import struct
from contextlib import closing

import numpy as np
import pytest

from detector.photos import RefusedFile
from detector.video import BrokeOff, FrameReader, containers, is_video, probe, read_frames
from tests.support.footage import number_in, numbered, write_video

COUNT = 100
KINDS = [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.ts", "libx264"), ("a.avi", "mjpeg"), ("a.avi", "libx264")]


def make(folder, name, codec="libx264"):
    muxing = {"movflags": "faststart"} if name.endswith("mp4") else {"cluster_time_limit": "500"}
    return write_video(folder / name, map(numbered, range(COUNT)), codec, muxing=muxing)


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_a_recording_that_breaks_off_gives_what_it_has_and_says_where(tmp_path, name, codec):
    path = make(tmp_path, name, codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10 | 1])
    numbers = []
    with pytest.raises(BrokeOff, match=r"breaks off at 0:0[56]\.") as broke:
        numbers.extend(number_in(frame.rgb) for frame in read_frames(path, None))
    assert numbers[:48] == list(range(48)) and broke.value.time_s == pytest.approx(len(numbers) / 10, abs=0.4)
    assert len(list(read_frames(path, None, end_s=2))) == 21


def test_an_end_that_was_never_written_is_a_break(tmp_path):
    path = make(tmp_path, "a.mp4")
    content = path.read_bytes()
    path.write_bytes(content[: len(content) * 6 // 10].ljust(len(content), b"\0"))
    with pytest.raises(BrokeOff) as broke:
        list(read_frames(path, 3))
    assert 4.5 < broke.value.time_s < 6.5


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_damage_in_the_middle_does_not_lose_the_rest(tmp_path, name, codec):
    path = make(tmp_path, name, codec)
    content = bytearray(path.read_bytes())
    middle, length = len(content) * 45 // 100, len(content) // 25
    content[middle : middle + length] = np.random.default_rng(0).bytes(length)
    path.write_bytes(content)
    frames = list(read_frames(path, None))
    seen = [(number_in(frame.rgb), round(frame.time_s * 10)) for frame in frames]
    assert seen[:25] == [(n, n) for n in range(25)] and seen[-30:] == [(n, n) for n in range(70, COUNT)]
    with closing(FrameReader(path)) as reader:
        again = [reader.at(frame.time_s) for frame in frames[::-1]][::-1]
    assert all(np.array_equal(again[n], frames[n].rgb) for n in (*range(25), *range(-30, 0)))


@pytest.mark.parametrize(("name", "cause"), [("no-index.mp4", "no index"), ("sound-only.mp4", "sound file")])
def test_refusals_name_the_cause(shared, name, cause):
    path = shared / "files" / "refuse" / name
    assert is_video(path)
    with pytest.raises(RefusedFile, match=cause):
        probe(path)


def test_no_photo_is_a_video(shared):
    assert not any(map(is_video, (shared / "files" / "photos").iterdir()))


def test_too_many_pixels_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "MAX_VIDEO_PIXELS", 10_000)
    with pytest.raises(RefusedFile, match="160 x 96 is over the limit"):
        probe(write_video(tmp_path / "a.mp4", [numbered(0)]))


@pytest.fixture
def address():
    """On a server of our own, which must get no caller."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:10\n#EXTINF:10,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
        '<?xml version="1.0"?>\n<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><BaseURL>{}</BaseURL></MPD>',
    ],
)
@pytest.mark.parametrize("name", ["posing.mp4", "posing.m3u8"])
def test_a_playlist_opens_nothing_else(tmp_path, monkeypatch, address, text, name):
    other, path = write_video(tmp_path / "other.ts", map(numbered, range(12))), tmp_path / name
    for target in (other.name, address):
        path.write_text(text.format(target))
        assert is_video(path)
        with pytest.raises(RefusedFile, match="a playlist"):
            probe(path)
        with monkeypatch.context() as patched, pytest.raises(RefusedFile, match="not supported"):
            patched.setattr(containers, "_PLAYLIST", rb"one that is not recognised")
            probe(path)


def test_a_movie_that_refers_to_another_file_does_not_open_it(tmp_path):
    content = write_video(tmp_path / "other.mov", map(numbered, range(12))).read_bytes()
    # An alias record, as QuickTime's reference movies have, in place of the entry that means "this file".
    location = b"disk:folder:other.mov\0"
    alias = bytes(10) + b"\4disk".ljust(40, b"\0") + b"\11other.mov".ljust(80, b"\0") + struct.pack(">HH16x", 1, 1)
    alias += struct.pack(">HH", 2, len(location)) + location + b"\xff\xff\0\0"
    entry = content.index(b"url ", content.index(b"dref")) - 4
    movie = bytearray(
        content[:entry] + struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias + content[entry + 12 :]
    )
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = movie.index(parent, movie.index(b"moov")) - 4
        struct.pack_into(">I", movie, at, struct.unpack_from(">I", movie, at)[0] + len(alias))
    (path := tmp_path / "reference.mov").write_bytes(movie)
    with pytest.raises(RefusedFile, match="no frames"):
        probe(path)
