import av
import numpy as np
import pytest

from detector.clips import ClipFrame, annotate, write_clip
from detector.video import read_frames
from tests.support.footage import number_in, numbered


def test_no_frames(tmp_path):
    with pytest.raises(ValueError, match="at least one frame"):
        write_clip(tmp_path / "clip", [])


def test_a_clip_keeps_time_and_colour_whatever_the_sizes(tmp_path):
    times = [100, 100.04, 100.5, 103, 103.1]
    sizes = [(161, 97), (161, 97), (322, 194), (161, 97), (161, 97)]
    frames = [ClipFrame(times[n], numbered(n, sizes[n]), [], "12:00:00") for n in range(5)]
    write_clip(path := tmp_path / "clip", frames)
    read = list(read_frames(path, None))
    assert [frame.time_s for frame in read] == pytest.approx([time_s - 100 for time_s in times])
    assert [number_in(frame.rgb[:97]) for frame in read] == list(range(5))
    assert np.abs(read[0].rgb[:97, :161] - frames[0].rgb.astype(int)).mean() < 6
    with av.open(path) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width % 2, codec.height % 2) == ("h264", "yuv420p", 0, 0)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_nothing_is_drawn_over_a_tiny_person():
    boxes = [(x, y, x + 5, y + 10) for x in range(0, 315, 21) for y in (0, 24, 100, 230)]
    rgb = np.full((240, 320, 3), 90, np.uint8)
    drawn = annotate(ClipFrame(0, rgb, [(box, f"person {n}", n) for n, box in enumerate(boxes)], "noon"), (320, 240))
    assert all((drawn[y1:y2, x1:x2] == 90).all() for x1, y1, x2, y2 in boxes)
    assert (drawn[82:95] != 90).any() and drawn[240:].max() > 200
