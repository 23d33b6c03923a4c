import numpy as np
import pytest

from detector.photos.tones import to_rgb8

PERSON = np.s_[100:106, 200:203]
FIELD = np.s_[150:250, 150:300]


def cold_field():
    """Degrees Celsius. The person is 18 of 81,920 pixels, so any percentile would clip them."""
    celsius = np.random.default_rng(0).normal(4, 0.2, (256, 320))
    celsius[PERSON] = np.linspace(26, 14, 6)[:, None]
    return celsius


def grey(samples):
    return to_rgb8(samples[..., None])[..., 0].astype(int)


def test_a_few_warm_people_keep_their_shading_and_the_field_stays_dark():
    levels = grey(cold_field())
    assert levels[PERSON].min() > 180
    assert (np.diff(levels[PERSON][:, 0]) <= 0).all()
    assert np.ptp(levels[PERSON]) > 30
    assert levels[FIELD].max() < 80


@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf, -3.4e38, 655.0, -273.0])
def test_stuck_pixels_and_columns_change_nothing_else(fault):
    celsius = cold_field()
    celsius[5, 7] = celsius[30, 90] = celsius[:, 11] = fault
    assert np.abs(grey(celsius.astype(np.float32)) - grey(cold_field()))[:, 100:].max() <= 12


@pytest.mark.parametrize(("dtype", "fill"), [("f4", np.nan), ("f4", -3.4e38), ("f4", -9999), ("u2", 0), ("u2", 65535)])
def test_the_empty_border_of_a_mosaic_is_not_the_scene(dtype, fill):
    clean = ((cold_field() + 273) * 100).astype(dtype)
    mosaic = clean.copy()
    mosaic[:, :100] = fill
    assert np.abs(grey(mosaic) - grey(clean))[:, 100:].max() <= 5


def test_a_fire_does_not_flatten_people():
    celsius = cold_field()
    celsius[10:20, 10:20] = 600
    levels = grey(celsius)
    assert levels[PERSON].min() - levels[FIELD].max() > 50


def test_people_on_a_perfectly_even_field():
    samples = np.zeros((256, 320), np.uint16)
    samples[PERSON] = 40
    assert (grey(samples) == (samples > 0) * 255).all()


@pytest.mark.parametrize("samples", [np.full((4, 4), np.nan), np.full((4, 4), 7, np.int16), np.ones((1, 1))])
def test_a_blank_picture_is_black(samples):
    assert not grey(samples).any()
