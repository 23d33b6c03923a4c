from dataclasses import replace

import numpy as np
import pytest

from detector.photos import RefusedFile
from detector.search.tiling import Tile, cut
from tests.support.painted import painted_example
from training.examples import TrainingError, as_xyxy
from training.trainer.recipe import Recipe
from training.trainer.sampling import pictures
from training.trainer.sampling.pictures import Pictures
from training.trainer.sampling.sampler import Sampler
from training.trainer.sampling.samples import window

PLAIN = Recipe(mosaic=0, flip=0, zoom=0, contrast=0, background=0)
CHANGES = ["mosaic", "copy_paste", "mixup", "cutmix", "flip", "zoom", "pixelation", "occlusion", "new_background"]


def drawn(examples, count=24, **options):
    return Sampler(examples, Pictures(), PLAIN.but(**options), 2, (96, 96)).batch(0, count)


def test_a_crop_has_the_pixels_that_detection_sees():
    example = painted_example(0)
    sample = window(example, example.pixels(), np.array([64, 48]), (128, 128), 2)
    tile = cut(example.pixels(), Tile((32, 16, 96, 80), (128, 128)))
    assert np.abs(sample.rgb.astype(int) - tile)[4:-4, 4:-4].max() <= 2


@pytest.mark.parametrize("change", [*({name: 1} for name in CHANGES), {"turn_degrees": 10}, {"contrast": 0.2}], ids=str)
def test_labels_stay_on_the_people_through_every_change(change):
    examples = [painted_example(seed) for seed in range(4)]
    samples = drawn(examples, **change)
    assert any(not np.array_equal(one.rgb, other.rgb) for one, other in zip(samples, drawn(examples), strict=True))
    assert sum(len(sample.people) for sample in samples) > 15
    for sample in samples:
        redness = sample.rgb[..., 0].astype(int) - sample.rgb[..., 1]
        for left, top, right, bottom in sample.people.round().astype(int):
            assert np.median(redness[top:bottom, left:right]) > 50
        for left, top, right, bottom in np.concatenate([sample.people, sample.ignore]).round().astype(int):
            redness[max(0, top - 3) : bottom + 3, max(0, left - 3) : right + 3] = 0
        assert redness[2:-2, 2:-2].max() < 90, "someone is shown as background"


def test_copy_paste_adds_people():
    examples = [painted_example(0, count=1)]
    assert (
        sum(len(one.people) for one in drawn(examples, copy_paste=1))
        > 36
        > sum(len(one.people) for one in drawn(examples))
    )


def shares_from(first, other, **options):
    """The share of samples that come from `first`."""
    white = replace(first, pixels=lambda: np.full((96, 128, 3), 255, np.uint8))
    return np.mean([sample.rgb[48, 48, 1] == 255 for sample in drawn([white, other], 300, **options)])


def test_balance_evens_out_sparse_and_crowded_frames():
    sparse, crowded = painted_example(0, count=1), painted_example(1, count=30)
    assert shares_from(sparse, crowded, balance=0) < 0.1
    assert 0.4 < shares_from(sparse, crowded, balance=1) < 0.6


def test_places_that_reviewers_corrected_are_favoured():
    rejected = painted_example(0, count=0, corrected=as_xyxy([(9, 9, 14, 19)]))
    assert 0.2 < shares_from(rejected, painted_example(1), corrected=0.3) < 0.4


def test_a_set_too_large_for_the_cache_is_all_seen_with_little_decoding(monkeypatch):
    monkeypatch.setattr(pictures, "MOST_PIXELS", 3 * 640 * 480)
    decoded = []

    def counted(example):
        return replace(example, pixels=lambda: decoded.append(example.name) or example.pixels())

    examples = [counted(painted_example(seed, size_wh=(640, 480))) for seed in range(8)]
    sampler = Sampler(examples, Pictures(), PLAIN, 2, (96, 96))
    for number in range(11):
        sampler.batch(number, 8)
    assert sorted(decoded) == [example.name for example in examples]


def test_an_unreadable_picture_is_passed_over_unless_most_are():
    def refuse():
        raise RefusedFile("cut short")

    broken, cache = replace(painted_example(9), pixels=refuse), Pictures()
    assert len(Sampler([broken, painted_example(0)], cache, PLAIN, 2, (96, 96)).batch(0, 8)) == 8
    assert list(cache.unreadable.values()) == ["9.png: cut short"]
    with pytest.raises(TrainingError, match="cut short"):
        drawn([broken])
