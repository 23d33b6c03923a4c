"""A frozen picture and a still scene, each under a clock and through a real encoder."""

from fractions import Fraction

import av
import numpy as np
import pytest

from detector.video import read_frames
from models.opencv import cv2
from workflows.live.feeds.feed import LatestFrameFeed
from workflows.live.health import FROZEN, Health, sample

RATE = 4
NOBODY = np.zeros((0, 4))
H264 = {"preset": "veryfast", "tune": "zerolatency", "threads": "1", "crf": "23"}
CODECS = {
    "mjpeg": ("mjpeg", "yuvj420p", {"qmin": "6", "qmax": "6"}),
    "h264": ("h264", "yuv420p", H264 | {"g": str(2 * RATE)}),
    "rare keyframes": ("h264", "yuv420p", H264 | {"g": str(18 * RATE)}),
}


@pytest.fixture(scope="module")
def room(shared):
    return cv2.resize(next(read_frames(shared / "data" / "video" / "room.mp4", 1)).rgb, (640, 360))


def alarms(scene, codec, noise, clock_y=24):
    """At each of 24 seconds."""
    name, pixel_format, options = CODECS[codec]
    encoder, decoder = av.CodecContext.create(name, "w"), av.CodecContext.create(name, "r")
    encoder.height, encoder.width, encoder.pix_fmt = *scene.shape[:2], pixel_format
    encoder.time_base, encoder.options = Fraction(1, 15), options
    health, feed, random, found = Health(1), LatestFrameFeed(), np.random.default_rng(0), []
    for number in range(24 * RATE):
        grain = noise * random.standard_normal((*scene.shape[:2], 1), np.float32)
        rgb, at = (scene + grain).round().clip(0, 255).astype(np.uint8), 1 + number / RATE
        cv2.putText(rgb, f"2026-05-03 12:00:{number // RATE:02}", (12, clock_y), 0, 0.6, (255, 255, 255), 2)
        frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
        frame.pts = number
        (frame,) = decoder.decode(*encoder.encode(frame))
        if frame.key_frame:
            keyframe_at = at
        feed.put(frame)
        health.see(at, sample(feed.take(0).rgb), NOBODY, keyframe_at)
        found.append(health.trouble(at))
    return found[::RATE]


@pytest.mark.parametrize(("codec", "clock_y"), [("mjpeg", 345), ("h264", 24)])
def test_a_frozen_picture_under_a_ticking_clock_is_an_alarm(room, codec, clock_y):
    assert set(alarms(room, codec, 0, clock_y)[21:]) == {FROZEN}


@pytest.mark.parametrize("codec", CODECS)
def test_a_still_scene_with_a_little_sensor_noise_is_none(room, codec):
    assert not any(alarms(room, codec, 1))


def test_a_person_who_moves_where_a_clock_could_be_is_life(room):
    health = Health(0)
    for second in range(15):
        rgb, x = room.copy(), 100 + 3 * second
        rgb[10:22, x : x + 5] = 0
        health.see(second, sample(rgb), np.array([[x / 640, 10 / 360, (x + 5) / 640, 22 / 360]]))
        assert health.trouble(second) is None
