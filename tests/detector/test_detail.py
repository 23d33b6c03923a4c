from itertools import pairwise

import pytest

from detector.detail import overlap, pyramid, whole_scale
from detector.search.hints import SMALL_PX


@pytest.mark.parametrize(
    ("size_wh", "detail", "side"),
    [
        ((640, 480), "standard", 640),
        ((1080, 1920), "standard", 1280),
        ((1920, 1080), "640", 640),
        ((64, 48), "1280", 1280),
    ],
)
def test_whole_picture_is_scaled_by_its_longer_side(size_wh, detail, side):
    assert whole_scale(size_wh, detail) * max(size_wh) == pytest.approx(side)


def test_unknown_detail_lists_the_levels():
    with pytest.raises(ValueError, match="finest"):
        whole_scale((640, 480), "best")


@pytest.mark.parametrize("side", [801, 1360, 1500, 1920, 4000, 6000, 8064, 16320])
def test_whoever_is_too_big_for_an_overlap_is_big_enough_for_the_pass_before(side):
    whole = whole_scale((side, side), "auto")
    scales = [whole, *pyramid(whole)]
    assert scales[-1] == 1
    # At 1x the people under SMALL_PX whom a seam cuts are enlarged, and so seen whole.
    largest_whole = {scale: max(overlap(scale) / scale, SMALL_PX) for scale in scales}
    assert all(largest_whole[fine] * coarse >= 18 for coarse, fine in pairwise(scales))
