"""Write frames, with boxes drawn around the people, as an H.264 MP4 that browsers play."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from detector.boxes import iou

COLOURS = ("#ffd60a", "#00e5ff", "#ff6ec7", "#7cfc00", "#ff9f0a", "#b9a2ff", "#5effc1", "#ff7b6b")
LONGEST_PX = 3840  # Beyond this, many players refuse H.264.
TICK = Fraction(1, 1000)
_GAP_PX = 2


class ClipFrame(NamedTuple):
    """Each box is its xyxy, a label, and any number, which picks its colour."""

    time_s: float
    rgb: NDArray[np.uint8]
    boxes: Sequence[tuple[Sequence[float], str, int]]
    caption: str


def write_clip(target: Path, frames: Iterable[ClipFrame]) -> None:
    """Write frames, given in time order, to `target`. They play at their own times, counted from the first.

    The clip has the first frame's size, up to `LONGEST_PX`, plus a strip below for the caption. Frames are read one at
    a time, and their pixels are not changed. Raises ValueError without frames.
    """
    rest = iter(frames)
    if (first := next(rest, None)) is None:
        raise ValueError("A clip needs at least one frame.")
    height, width = first.rgb.shape[:2]
    shrink = min(1, LONGEST_PX / max(width, height))
    size_wh = _even(width * shrink), _even(height * shrink)
    with av.open(f"file:{target}", "w", format="mp4", container_options={"movflags": "+faststart"}) as container:
        # Without B-frames, a player gets the length right however uneven the timestamps are.
        stream = container.add_stream("libx264", options={"crf": "20", "preset": "veryfast", "bf": "0"})
        stream.width, stream.height = size_wh[0], size_wh[1] + _strip_px(size_wh)
        codec = stream.codec_context
        stream.time_base = codec.time_base = TICK
        codec.pix_fmt, codec.color_range, codec.colorspace = "yuv420p", ColorRange.MPEG, Colorspace.ITU709
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        tick = -1
        for frame in chain([first], rest):
            picture = av.VideoFrame.from_ndarray(annotate(frame, size_wh), "rgb24")
            picture = picture.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
            picture.pts = tick = max(tick + 1, round((frame.time_s - first.time_s) / TICK))
            picture.time_base = TICK
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


def annotate(frame: ClipFrame, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
    """Outlines lie outside their boxes, and a label with no free place is left out, so nobody is covered."""
    picture = Image.fromarray(frame.rgb)
    scale = min(size_wh[0] / picture.width, size_wh[1] / picture.height)
    if not 1 <= scale < 1 + 2 / max(picture.size):
        picture = picture.resize((max(1, round(picture.width * scale)), max(1, round(picture.height * scale))))
    canvas = Image.new("RGB", (size_wh[0], size_wh[1] + _strip_px(size_wh)))
    canvas.paste(picture)
    draw, font, line = ImageDraw.Draw(canvas), _font(_text_px(size_wh)), max(2, size_wh[1] // 540)
    margin = np.array([-1, -1, 1, 1]) * (line + _GAP_PX)
    outlines = np.round(np.reshape([xyxy for xyxy, _, _ in frame.boxes], (-1, 4)) * scale) + margin
    taken = outlines
    for outline, (_, label, number) in zip(outlines, frame.boxes, strict=True):
        colour = COLOURS[number % len(COLOURS)]
        draw.rectangle((outline - (0, 0, 1, 1)).tolist(), outline=colour, width=line)
        label_wh = round(draw.textlength(label, font)) + 6, _text_px(size_wh) + 4
        if label and (place := _free_place(outline, label_wh, taken, size_wh)) is not None:
            draw.rectangle((place - (0, 0, 1, 1)).tolist(), fill=colour)
            draw.text((place[0] + 3, (place[1] + place[3]) / 2), label, "black", font, "lm")
            taken = np.vstack([taken, place])
    draw.rectangle((0, size_wh[1], *canvas.size), fill="black")
    draw.text((8, (size_wh[1] + canvas.height) / 2), frame.caption, "white", font, "lm")
    return np.asarray(canvas)


def _free_place(
    outline: NDArray[np.float64], label_wh: tuple[int, int], taken: NDArray[np.float64], size_wh: tuple[int, int]
) -> NDArray[np.float64] | None:
    """Above, below, right or left of the outline."""
    (left, top, right, bottom), (width, height) = outline, label_wh
    x, y = max(0, min(left, size_wh[0] - width)), max(0, top)
    corners = np.array([(x, top - height), (x, bottom), (right, y), (left - width, y)])
    places = np.hstack([corners, corners + label_wh])
    free = (corners >= 0).all(axis=1) & (places[:, 2:] <= size_wh).all(axis=1) & ~iou(places, taken).any(axis=1)
    return places[free.argmax()] if free.any() else None


def _even(length: float) -> int:
    return (round(length) + 1) // 2 * 2


def _text_px(size_wh: tuple[int, int]) -> int:
    return max(12, size_wh[1] // 54)


def _strip_px(size_wh: tuple[int, int]) -> int:
    return 2 * _text_px(size_wh)


@lru_cache(maxsize=4)
def _font(size_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size_px)
