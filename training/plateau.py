"""Where a learning curve stops rising. Epochs count from 1, and a plateau's epoch is its first."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

FEWEST_EPOCHS = 6
LEAST_FLAT = 3  # Epochs, or a fifth of the curve if that is more.
LEAST_NOISE = 0.004  # A smooth curve would otherwise have a change point at every step, however slight.
SLIGHT = 0.03  # Of the curve's whole rise.
RESAMPLES = 1000
SHORTEST_SEGMENT = 2

Curve = NDArray[np.float64]


@dataclass(frozen=True)
class Plateau:
    """By three methods, each None where it finds none. `interval` is the 95% one of `segmented`."""

    pelt: int | None = None
    binary: int | None = None
    segmented: int | None = None
    interval: tuple[int, int] | None = None


def find_plateau(values: Sequence[float]) -> Plateau:
    if len(curve := np.asarray(values, float)) < FEWEST_EPOCHS:
        return Plateau()
    pelt, binary = (_top_change(curve, search) for search in (optimal_partition, binary_segmentation))
    knee = _knee(curve)
    return Plateau(pelt, binary, knee, _interval(curve, knee) if knee else None)


def has_levelled(values: Sequence[float]) -> bool:
    """For stopping, which cannot be taken back: PELT and the regression agree, and a third of the curve is flat."""
    if len(curve := np.asarray(values, float)) < FEWEST_EPOCHS or not (knee := _knee(curve)):
        return False
    change = _top_change(curve, optimal_partition)
    return bool(change and len(curve) - max(knee, change) >= max(LEAST_FLAT, len(curve) / 3))


def optimal_partition(curve: Curve, penalty: float) -> list[int]:
    """The ends of the segments with the least squared error plus a penalty for each, as PELT finds them.

    A curve is too short for PELT's pruning to matter. `ruptures` has both searches, but no release for Python 3.14.
    """
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    for end in range(SHORTEST_SEGMENT, len(curve) + 1):
        best[end] = min(
            (cost + _squared_error(curve[start:end]) + penalty, [*ends, end])
            for start, (cost, ends) in best.items()
            if end - start >= SHORTEST_SEGMENT
        )
    return best[len(curve)][1]


def binary_segmentation(curve: Curve, penalty: float) -> list[int]:
    """The ends of the segments left by cutting each at its best point, for as long as that saves the penalty."""
    cuts = range(SHORTEST_SEGMENT, len(curve) - SHORTEST_SEGMENT + 1)
    errors = [(_squared_error(curve[:cut]) + _squared_error(curve[cut:]), cut) for cut in cuts]
    error, cut = min(errors, default=(math.inf, 0))
    if _squared_error(curve) - error <= penalty:
        return [len(curve)]
    return binary_segmentation(curve[:cut], penalty) + [cut + end for end in binary_segmentation(curve[cut:], penalty)]


def _squared_error(segment: Curve) -> float:
    return float(segment @ segment - segment.sum() ** 2 / len(segment))


def _top_change(curve: Curve, search: Callable[[Curve, float], list[int]]) -> int | None:
    """The first change of mean that no later one clearly betters, if the curve rose to it and goes on long enough."""
    noise = _noise(curve)
    ends = search(curve, 3 * math.log(len(curve)) * noise**2)
    means = {start + 1: curve[start:end].mean() for start, end in pairwise(ends)}
    slack = max(2 * noise, SLIGHT * float(np.ptp(curve)))
    epoch = next((epoch for epoch, mean in means.items() if mean >= max(means.values()) - slack), None)
    return epoch if epoch and _is_plateau(curve, epoch) else None


def _knee(curve: Curve) -> int | None:
    """Of a line that rises and then stays level, if that fits better than a straight one, by BIC."""
    errors, count = _errors(curve[None])[0], len(curve)
    errors += count * LEAST_NOISE**2
    knee = int(errors.argmin()) + 2
    return knee if count * math.log(errors[-1] / errors.min()) > math.log(count) and _is_plateau(curve, knee) else None


def _errors(curves: Curve) -> Curve:
    """For each curve, the squared error of the least-squares fit with its knee at epoch 2, 3, ... the last."""
    epochs = np.arange(1, curves.shape[1] + 1)
    ramps = np.minimum(epochs, epochs[1:, None]).astype(float)
    ramps -= ramps.mean(axis=1, keepdims=True)
    centred = curves - curves.mean(axis=1, keepdims=True)
    return (centred**2).sum(axis=1, keepdims=True) - (centred @ ramps.T) ** 2 / (ramps**2).sum(axis=1)


def _interval(curve: Curve, knee: int) -> tuple[int, int]:
    """Residuals are resampled in blocks, as neighbouring epochs err alike."""
    count = len(curve)
    ramp = np.minimum(np.arange(1, count + 1), knee)
    fitted = np.polyval(np.polyfit(ramp, curve, 1), ramp)
    residuals = (curve - fitted) * math.sqrt(count / (count - 3))
    block = math.ceil(count ** (1 / 3))
    starts = np.random.default_rng(0).integers(count, size=(RESAMPLES, math.ceil(count / block), 1))
    places = (starts + np.arange(block)).reshape(RESAMPLES, -1)[:, :count] % count
    knees = _errors(fitted + residuals[places]).argmin(axis=1) + 2
    return int(np.quantile(knees, 0.025, method="lower")), int(np.quantile(knees, 0.975, method="higher"))


def _is_plateau(curve: Curve, epoch: int) -> bool:
    flat = curve[epoch - 1 :]
    return len(flat) >= max(LEAST_FLAT, len(curve) / 5) and flat.mean() - curve[0] > 3 * _noise(curve)


def _noise(curve: Curve) -> float:
    """The deviation of an epoch's value, from second differences, which a steady rise leaves at zero."""
    return max(float(np.median(np.abs(np.diff(curve, 2)))) / (0.6745 * math.sqrt(6)), LEAST_NOISE)
