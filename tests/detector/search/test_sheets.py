import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detector.search.hints import specks
from detector.search.regions import JOINED_TO_FIND, JOINED_TO_SAVE, plan_regions
from detector.search.sheets import View, pack, run_tiles
from detector.search.tiling import tile_at
from models.engines.engine import SHEET_WH
from tests.detector.blobs import Sees

quick = settings(derandomize=True, max_examples=60, deadline=None)


@quick
@given(st.lists(st.tuples(st.integers(1, SHEET_WH[0]), st.integers(1, SHEET_WH[1])), max_size=30))
def test_each_view_has_a_place_of_its_own(sizes):
    sheets = pack(dict(enumerate(sizes)))
    assert sorted(index for sheet in sheets for index, _, _ in sheet) == list(range(len(sizes)))
    for sheet in sheets:
        taken = np.zeros(SHEET_WH[::-1], int)
        for index, left, top in sheet:
            taken[top : top + sizes[index][1], left : left + sizes[index][0]] += 1
        assert taken.max() == 1 and taken.sum() == sum(np.prod(sizes[index]) for index, _, _ in sheet)


@quick
@given(
    st.integers(0, 10**6),
    st.integers(0, 150),
    st.sampled_from([2.0, 2.5, 3.0]),
    st.sampled_from([JOINED_TO_SAVE, JOINED_TO_FIND]),
)
def test_every_hint_is_whole_in_a_region_that_fits_a_sheet(seed, count, scale, joined):
    random, size_wh = np.random.default_rng(seed), (901, 613)
    corners = random.uniform(0, 1, (count, 2)) * size_wh
    xyxy = np.hstack([corners, np.minimum(corners + random.uniform(1, 56, (count, 2)), size_wh)]).astype(np.float32)
    tiles = plan_regions(size_wh, scale, xyxy, joined)
    assert all(tile.size_wh[0] <= SHEET_WH[0] and tile.size_wh[1] <= SHEET_WH[1] for tile in tiles)
    regions = np.array([tile.xyxy for tile in tiles]).reshape(-1, 1, 4)
    holds = (regions[..., :2] <= xyxy[:, :2]).all(axis=2) & (regions[..., 2:] >= xyxy[:, 2:] - 1).all(axis=2)
    assert holds.any(axis=0).all()


@pytest.mark.parametrize("mirrored", [False, True])
def test_views_that_share_a_sheet_get_their_own_boxes(mirrored):
    rgb = np.zeros((100, 300, 3), np.uint8)
    rgb[10:30, 20:30] = rgb[50:80, 205:220] = 255
    parts = [(0, 0, 100, 100), (100, 0, 200, 100), (200, 40, 250, 100)]
    found = dict(run_tiles(Sees(0), [View(rgb, tile_at(part, 2), mirrored) for part in parts], 0.1))
    assert [found[index].xyxy.tolist() for index in range(3)] == [[[40, 20, 60, 60]], [], [[10, 20, 40, 80]]]


def test_a_faint_speck_in_a_calm_field_outranks_a_rough_shore():
    random = np.random.default_rng(0)
    rgb = random.normal(120, 3, (600, 800, 3)).astype(np.uint8)
    rgb[:200] = random.integers(60, 180, (50, 200, 1)).repeat(4, axis=0).repeat(4, axis=1)
    rgb[431:443, 617:622] += 30
    ((left, top, right, bottom),) = specks(rgb, 1)
    assert left <= 617 and top <= 431 and right >= 622 and bottom >= 443
    assert not len(specks(np.full((600, 800, 3), 90, np.uint8), 5))
