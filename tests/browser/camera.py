"""Real footage as Chromium's fake camera."""

import av

from detector.video import read_frames
from models.opencv import cv2


def camera_flags(shared, folder, size_wh):
    with av.open(path := folder / "street.mjpeg", "w", format="mjpeg") as file:
        stream = file.add_stream("mjpeg", width=size_wh[0], height=size_wh[1], pix_fmt="yuvj420p", options={"b": "40M"})
        for frame in read_frames(shared / "data" / "video" / "street.mp4", None, end_s=3):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(cv2.resize(frame.rgb[:360], size_wh), "rgb24")))
    return (
        "--allow-loopback-in-peer-connection",  # So that the test needs no network interface.
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={path}",
    )


def press(page, label):
    page.frame_locator("iframe[data-tuned]").get_by_role("button", name=label).click()
