"""Thermal and other deep samples to the 8 bits that the networks and the screen take."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

# What mapping tools write where nothing was measured, such as around a mosaic.
_FILL_VALUES = (0, -9999, -10000, -32767, -32768, 65535)
_LARGEST_READING = 1e30
# The share of pixels, at each end, that lies outside the scene's main range.
_TAIL = 0.005
_BAND_SAMPLES = 500_000


def to_rgb8(samples: NDArray[Any]) -> NDArray[np.uint8]:
    """Map (H, W, 1 or 3) samples of any numeric type to (H, W, 3), keeping their order.

    The main range is linear. What lies beyond it is compressed, not clipped: a few warm people in a cold
    field are that tail, and they must keep their outline even with a fire in the frame. NaN is black.
    """
    fill, low, high = _main_range(samples)
    rgb = np.empty((*samples.shape[:2], 3), np.uint8)
    if samples.dtype == np.uint16 and high - low > 2**14:
        # An ordinary picture saved at 16 bits: give what its 8-bit copy would.
        return np.right_shift(samples, 8, out=rgb, casting="unsafe")

    coldest, hottest = _extremes(samples, fill)
    coldest, hottest = min(coldest, low), max(hottest, high)
    knee = 2 * (high - low) or hottest - coldest or 1.0

    def compress(values: NDArray[np.float64]) -> NDArray[np.float64]:
        main = values.clip(low, high)
        beyond = values - main
        return main + np.copysign(knee * np.log1p(np.abs(beyond) / knee), beyond)

    black, white = compress(np.array([coldest, hottest]))
    for rows in _bands(samples):
        levels = (compress(_readings(samples[rows], [])) - black) * (255 / (white - black or 1.0))
        rgb[rows] = np.nan_to_num(levels).clip(0, 255).round()
    return rgb


def _bands(samples: NDArray[Any]) -> Iterator[slice]:
    rows = max(_BAND_SAMPLES // samples[0].size, 1)
    return (slice(top, top + rows) for top in range(0, len(samples), rows))


def _readings(samples: NDArray[Any], fill: list[int]) -> NDArray[np.float64]:
    """A copy with NaN wherever nothing was measured."""
    values = samples.astype(np.float64)
    values[(np.abs(values) > _LARGEST_READING) | np.isin(values, fill)] = np.nan
    return values


def _main_range(samples: NDArray[Any]) -> tuple[list[int], float, float]:
    """The fill values in use, and the range that holds nearly all the other samples."""
    step = max(1, round((samples.size / 1e6) ** 0.5))
    values = _readings(samples[::step, ::step], []).ravel()
    values = values[~np.isnan(values)]
    if not values.size:
        return [], 0.0, 0.0
    fill = [value for value in _FILL_VALUES if np.mean(values == value) > _TAIL]
    measured = values[~np.isin(values, fill)]
    if not measured.size or measured.min() == measured.max():
        fill, measured = [], values
    low, high = np.quantile(measured, [_TAIL, 1 - _TAIL])
    return fill, float(low), float(high)


def _extremes(samples: NDArray[Any], fill: list[int]) -> tuple[float, float]:
    """The lowest and highest values that a whole 2x2 block reaches, which no stuck pixel or column does."""
    coldest, hottest = np.inf, -np.inf
    for rows in _bands(samples):
        band = _readings(samples[rows.start : rows.stop + 1], fill)
        blocks = np.stack([band[:-1, :-1], band[:-1, 1:], band[1:, :-1], band[1:, 1:]])
        coldest = np.fmin.reduce(blocks.max(axis=0), axis=None, initial=coldest)
        hottest = np.fmax.reduce(blocks.min(axis=0), axis=None, initial=hottest)
    return float(coldest), float(hottest)
