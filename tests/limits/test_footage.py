"""Small files that ask for minutes or gigabytes, against the limits as they ship."""

import io
import os
import struct
import zlib
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from detector.video.mp4_index import stated_frames
from tests.support.footage import numbered, write_video


def saved(format_name, size_wh=(16, 16), **options):
    Image.new("RGB", size_wh).save(file := io.BytesIO(), format_name, **options)
    return file.getvalue()


def patched(content, mark, offset, field):
    at = content.index(mark) + offset
    return content[:at] + field + content[at + len(field) :]


def png(width, height):
    header = b"IHDR" + struct.pack(">II5B", width, height, 8, 2, 0, 0, 0)
    return patched(saved("PNG"), b"IHDR", 0, header + zlib.crc32(header).to_bytes(4))


def jpeg_of_scans(between=b""):
    head, scan = saved("JPEG", (4000, 4000), progressive=True)[:-2].rsplit(b"\xff\xda", 1)
    return head + between + (b"\xff\xda" + scan) * 20_000 + b"\xff\xd9"


def tiff(width, height, tags=(), shared=0):
    """`shared` is a number of further tags, which all point to one megabyte."""
    own = {256: width, 257: height, 258: 8, 259: 8, 262: 1, 273: 8, 277: 1, 279: 10} | dict(tags)
    entries = [struct.pack("<HHII", tag, 4, 1, value) for tag, value in sorted(own.items())]
    entries += [struct.pack("<HHII", 55_000 + number, 7, 10**6, 8) for number in range(shared)]
    return (
        b"II*\0"
        + struct.pack("<I", 8 + 10**6)
        + bytes(10**6)
        + struct.pack("<H", len(entries))
        + b"".join(entries)
        + bytes(4)
    )


def mp4_of_frames(folder, count):
    """Its index says that one chunk holds `count` frames of a byte each."""
    content = write_video(folder / "sound.mp4", [numbered(0)] * 2, "mjpeg").read_bytes()
    (folder / "sound.mp4").unlink()
    for mark, offset, value in ((b"stts", 12, count), (b"stsc", 16, count), (b"stsz", 8, 1), (b"stsz", 12, count)):
        content = patched(content, mark, offset, value.to_bytes(4))
    return content


def test_footage_past_a_limit_is_refused_by_name_under_the_caps(capped, shared, tmp_path):
    jpeg, animation = saved("JPEG"), saved("WEBP", save_all=True, append_images=[Image.new("RGB", (16, 16), 9)])
    tiles = {322: 60_000, 323: 60_000, 324: 8, 325: 10}
    files = {
        "wide.png": (png(16_000, 15_626), "250 megapixels"),
        "long.png": (png(100_001, 1), "100,000 pixels a side"),
        "wide.jpg": (patched(jpeg, b"\xff\xc0", 5, b"\xff\xdc" * 2), "250 megapixels"),
        "wide.bmp": (patched(saved("BMP"), b"BM", 18, struct.pack("<II", 50_000, 50_000)), "250 megapixels"),
        "wide.webp": (patched(animation, b"VP8X", 12, b"\0\x3e\0" * 2), "250 megapixels"),
        "wide.tif": (tiff(90_000, 90_000), "250 megapixels"),
        "deep.tif": (tiff(15_000, 15_000, {258: 32, 262: 2, 277: 3, 339: 3}), "over the limit of 2 GB"),
        "tiles.tif": (tiff(16, 16, tiles), "far larger than the picture"),
        "shared-tags.tif": (tiff(16, 16, shared=4000), "32 MB"),
        "not-deflate.tif": (tiff(16, 16), "damaged"),
        "scans.jpg": (jpeg_of_scans(), "100 scans"),
        "scans-after-a-false-end.jpg": (jpeg_of_scans(b"\xff\xfe\0\4\xff\xd9"), "100 scans"),
        "header.jpg": (jpeg[:2] + b"\xff\xfe\0\2" * 10**6 + jpeg[2:], "32 MB"),
        "frames.mp4": (mp4_of_frames(tmp_path, 80_000_000), "20,000,000 frames"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    causes = {name: cause for name, (_, cause) in files.items()}
    for name, size, cause in (("heavy.jpg", 2 * 10**9 + 1, "2 GB"), ("heavy.mp4", 200 * 10**9 + 1, "200 GB")):
        (tmp_path / name).write_bytes(jpeg)
        os.truncate(tmp_path / name, size)
        causes[name] = cause
    write_video(tmp_path / "years.mkv", [numbered(0)] * 2, "mjpeg", rate=1, ticks=[0, 367 * 24 * 3600])
    small = write_video(tmp_path / "wide.mov", [np.zeros((16, 16, 3), np.uint8)], "mjpeg")
    size = struct.pack(">HH", 16_000, 16_000)
    small.write_bytes(patched(patched(small.read_bytes(), b"\xff\xc0", 5, size), b"stsd", 44, size))
    causes |= {"years.mkv": "366 days", "wide.mov": "36 megapixels"}
    causes |= {
        "cut-short.jpg": "cut short",
        "empty.png": "empty",
        "no-index.mp4": "no index",
        "notes.jpg": "not a photo",
    }
    causes |= {"sound-only.mp4": "no picture", "too-large.png": "250 megapixels"}

    status, said = capped("detect", tmp_path, shared / "files/refuse")

    lines = [line.partition(": ")[::2] for line in said.splitlines()]
    assert sorted(Path(path).name for path, _ in lines) == sorted(causes), said[:3000]
    assert [(path, cause) for path, cause in lines if causes[Path(path).name] not in cause] == []
    assert status == 2


@pytest.mark.parametrize("muxing", [{}, {"movflags": "frag_keyframe"}], ids=["whole", "fragmented"])
def test_an_mp4_states_its_frames(tmp_path, muxing):
    path = write_video(tmp_path / "a.mp4", map(numbered, range(25)), muxing=muxing)
    with path.open("rb") as file:
        assert stated_frames(file, path.stat().st_size) == 25


@pytest.mark.parametrize("name", ["a.mov", "a.mp4"])
def test_samples_of_uncompressed_sound_are_not_frames(tmp_path, name):
    """Or seven minutes of a camera's own sound would be over the limit."""
    with av.open(tmp_path / name, "w") as container:
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 48_000), np.int16), "s16", "mono")
        frame.sample_rate = 48_000
        container.mux(container.add_stream("pcm_s16be", 48_000, layout="mono").encode(frame))
    with (tmp_path / name).open("rb") as file:
        assert stated_frames(file, (tmp_path / name).stat().st_size) == 0
