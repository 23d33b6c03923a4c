"""Small videos made with PyAV, whose frames show their own number."""

from fractions import Fraction

import av
import numpy as np

_QUIET = {"libx265": {"x265-params": "log-level=none:pools=none:keyint=10:min-keyint=10:scenecut=0"}}
# With its macroblock tree, x264 now and then gives other bytes for the same pictures.
REPEATABLE_X264 = {"mbtree": "0", "threads": "1"}


def numbered(number, size_wh=(160, 96)):
    """A drifting texture under 8 squares: white is 1, lowest bit first."""
    width, height = size_wh
    x, y = np.meshgrid(np.arange(width) + 2 * number, np.arange(height))
    rgb = np.dstack([128 + 90 * np.sin(x / 7), 128 + 90 * np.sin(y / 5 + x / 11), 128 + 90 * np.cos(x / 17)])
    for bit in range(8):
        rgb[: height // 4, bit * width // 8 : (bit + 1) * width // 8] = 255 * (number >> bit & 1)
    return rgb.astype(np.uint8)


def number_in(rgb):
    height, width = rgb.shape[:2]
    return sum(int(rgb[height // 8, (2 * bit + 1) * width // 16].mean() > 128) << bit for bit in range(8))


def write_video(path, pictures, codec="libx264", container=None, *, rate=10, ticks=None, prepare=None, **settings):
    """`ticks` are timestamps in frames. `prepare` gets the stream. Other settings: pix_fmt, options, muxing, tags."""
    pictures = list(pictures)
    with av.open(str(path), "w", format=container, container_options=settings.get("muxing")) as file:
        file.metadata.update(settings.get("tags", {}))
        options = {"g": "10", **_QUIET.get(codec, {}), **settings.get("options", {})}
        if codec == "libx264":
            options = {"x264-params": "bframes=2:b-adapt=0:scenecut=0", "preset": "veryfast"} | options
            options |= REPEATABLE_X264
        stream = file.add_stream(codec, rate, options=options)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = settings.get("pix_fmt", "yuvj420p" if codec == "mjpeg" else "yuv420p")
        if prepare:
            prepare(stream)
        for tick, rgb in zip(ticks or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            frame = frame.reformat(format=stream.pix_fmt, **settings.get("colour", {}))
            frame.pts, frame.time_base = tick, Fraction(1, rate)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path
