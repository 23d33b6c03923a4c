import io

import numpy as np
import pytest
import tifffile
from PIL import Image

from detector.photos import RefusedFile, read_photo
from detector.photos.header import pages_left_out

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (256, 320, 3), np.uint8))


@pytest.mark.parametrize(
    ("mode", "options"),
    [("RGB", {}), ("L", {}), ("CMYK", {}), ("RGB", {"progressive": True}), ("RGB", {"restart_marker_rows": 1})],
)
def test_a_jpeg_may_lack_its_end_but_not_much_more(tmp_path, mode, options):
    NOISE.convert(mode).save(file := io.BytesIO(), "JPEG", **options)
    content, path = file.getvalue(), tmp_path / "a.jpg"

    def read(length):
        path.write_bytes(content[:length])
        return read_photo(path)

    whole = read(len(content))
    for cut in (1, 2):
        assert np.array_equal(read(-cut).rgb, whole.rgb) and read(-cut).note is None
    short = read(-300)
    assert np.array_equal(short.rgb[:230], whole.rgb[:230]) and "of the picture is missing" in short.note
    assert -0.005 < short.missing - (short.rgb != whole.rgb).any(axis=2).mean() < 0.025
    for length in (len(content) * 9 // 10, content.rindex(b"\xff\xda") - 60):
        with pytest.raises(RefusedFile, match="cut short"):
            read(length)


def test_a_tiffs_later_pages_are_named_but_not_its_smaller_copies(tmp_path):
    path, grey = tmp_path / "a.tif", np.zeros((32, 32), np.uint8)
    tifffile.imwrite(path, grey)
    tifffile.imwrite(path, grey[:16, :16], subfiletype=1, append=True)
    assert pages_left_out(path) is None
    for _ in range(2):
        tifffile.imwrite(path, grey, append=True)
    assert "pages 2 to 3 are left out" in pages_left_out(path)
