from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detector.detail import OVERLAP
from detector.search.sheets import pack
from detector.search.tiling import cut, plan_sheets, plan_tiles, plan_whole
from models.engines.engine import SHEET_WH

sides = st.integers(1, 20_000)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(sides, st.sampled_from([0.125, 0.3, 0.5, 2.0, 3.0]), st.sampled_from([640, 800, 1280]))
def test_equal_tiles_cover_the_picture_and_overlap(width, scale, tile_side):
    tiles = plan_tiles((width, 7), scale, tile_side)
    assert tiles[0].xyxy[:2] == (0, 0) and tiles[-1].xyxy[2:] == (width, 7)
    assert len({tile.size_wh for tile in tiles}) == 1
    assert tiles[0].size_wh[0] <= tile_side
    assert all((left.xyxy[2] - right.xyxy[0]) * scale >= OVERLAP for left, right in pairwise(tiles))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(sides, st.sampled_from([1 / 9, 1 / 3, 1.0]), st.sampled_from([32, 128]))
def test_sheet_tiles_cover_the_picture_and_overlap(width, scale, overlap):
    tiles = plan_sheets((width, 7), scale, overlap)
    assert tiles[0].xyxy[:2] == (0, 0) and tiles[-1].xyxy[2:] == (width, 7)
    assert all(tile.size_wh[0] <= SHEET_WH[0] for tile in tiles)
    assert all((left.xyxy[2] - right.xyxy[0]) * scale >= overlap for left, right in pairwise(tiles))


def test_what_is_left_at_two_edges_shares_a_sheet():
    tiles = plan_sheets((1360, 765), 1, 32)
    assert len(pack({index: tile.size_wh for index, tile in enumerate(tiles)})) == 5
    seen = np.zeros((765, 1360), bool)
    for left, top, right, bottom in (tile.xyxy for tile in tiles):
        seen[top:bottom, left:right] = True
    assert seen.all()


@pytest.mark.parametrize("size_wh", [(4001, 3003), (1360, 765), (5000, 9)])
def test_shrinking_averages_and_keeps_places(size_wh):
    rgb = np.zeros((*size_wh[::-1], 3), np.uint8)
    rgb[:, size_wh[0] * 3 // 4 :: 2] = 200
    row = cut(rgb, plan_whole(size_wh, 320 / size_wh[0]))[0, :320, 0]
    assert row.tolist()[:239] == [0] * 239 and row.tolist()[241:] == [100] * 79


def test_cut_scales_then_pads():
    rgb = np.zeros((20, 50, 3), np.uint8)
    rgb[:, 25:] = 255
    pixels = cut(rgb, plan_tiles((50, 20), 2, 1280)[0])
    assert pixels.shape == (64, 128, 3)
    assert pixels[10, [45, 55, 110], 0].tolist() == [0, 255, 114]
