"""Recorders' own containers, around numbered frames at 10 a second."""

import struct
from datetime import datetime, timedelta

import av

from tests.support.footage import numbered, write_video

RECORDED = datetime(2026, 5, 3, 12, 30, 5)


def frames_of(folder, count, codec="libx264", size_wh=(160, 96)):
    """The bytes of each frame. Every tenth is a key frame."""
    options = {
        "libx264": {"x264-params": "bframes=0:scenecut=0"},
        "libx265": {"x265-params": "log-level=none:pools=none:keyint=10:min-keyint=10:scenecut=0:bframes=0"},
    }[codec]
    pictures, kind = (numbered(n, size_wh) for n in range(count)), "h264" if codec == "libx264" else "hevc"
    with av.open(write_video(folder / kind, pictures, codec, kind, options=options)) as container:
        return [bytes(packet) for packet in container.demux() if packet.size]


def hx(frames, tag=b"HXVS"):
    records = (
        struct.pack("<4s3I", b"HXVF", len(frame), 5000 + 100 * n, 2 - (n % 10 == 0)) + frame
        for n, frame in enumerate(frames)
    )
    return struct.pack("<4s3I", tag, 160, 96, 0) + b"".join(records)


def dav(frames):
    content = b""
    for n, frame in enumerate(frames):
        at, length = RECORDED + timedelta(seconds=n // 10), len(frame) + 40
        date = (at.year - 2000) << 26 | at.month << 22 | at.day << 17 | at.hour << 12 | at.minute << 6 | at.second
        content += struct.pack("<4sB3x3IHBx", b"DHAV", 0xFC + (n % 10 == 0), n, length, date, 100 * n, 8)
        content += bytes([0x80, 0, 20, 12, 0x81, 0, 8, 10]) + frame + struct.pack("<4sI", b"dhav", length)
    return content
