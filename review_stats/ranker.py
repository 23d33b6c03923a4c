"""A logistic regression that corrects the detector's scores from verdicts, and the choice of a page by it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats
from review_stats import ranker_features
from review_stats.ranker_features import CONFIRMED, UNDECIDED, RankerBoxes

# How firmly each kind of weight is held to its expected value, as one over the prior's variance.
INTERCEPT_HOLD = 0.1
SCORE_HOLD = 2
GEOMETRY_HOLD = 2
SURROUNDINGS_HOLD = 1
FEATURE_HOLD = 40
# A crop does not show that its person has a box already, so reviewers confirm repeats. Were those to count in full,
# the order would learn to seek them. Not 1: in a crowd, one person's box often lies within another's.
REPEAT_SHARE = 0.6
MAX_NEWTON_STEPS = 12
CONTENDERS = 400


def chances(
    boxes: RankerBoxes, features: Sequence[bytes], judged: RankerBoxes, repeat_share: float = REPEAT_SHARE
) -> Floats:
    """The chance that each box is someone new, learned from those of `boxes` that were confirmed or rejected.

    `features` has each box's float16 values, and is empty where they are lost. `judged` is all the judged boxes,
    drawn ones too, of which `boxes` may hold only a sample.

    Each model has a regression of its own. What corrects a stock model's low scores would bring a tuned one's faintest
    boxes to the top.
    """
    chance = np.zeros(len(boxes))
    for model in np.unique(boxes["model"]):
        rows = np.flatnonzero(boxes["model"] == model)
        chance[rows] = _of_one_model(boxes[rows], [features[row] for row in rows.tolist()], judged, repeat_share)
    return chance


def _of_one_model(boxes: RankerBoxes, features: Sequence[bytes], judged: RankerBoxes, repeat_share: float) -> Floats:
    known = boxes["verdict"] != UNDECIDED
    score = boxes["score"].clip(1e-4, 1 - 1e-4)
    log_odds = np.log(score / (1 - score)).astype(np.float32)
    geometry = _standardised(np.column_stack(ranker_features.log_size_and_shape(boxes)))
    around = ranker_features.describe(boxes, judged)
    blocks = [
        (np.column_stack([around[name] for name in ranker_features.EXPECTED]), SURROUNDINGS_HOLD),
        (np.ones((len(boxes), 1)), INTERCEPT_HOLD),
        # Centred near the scores that are mostly reviewed, so that the slope does not stand in for the intercept.
        (log_odds[:, None] + 2, SCORE_HOLD),
        (np.column_stack([geometry, geometry**2 / 2, geometry.prod(axis=1) / 2]), GEOMETRY_HOLD),
        (_feature_block(features, known), FEATURE_HOLD),
    ]
    columns = np.hstack([block for block, _ in blocks], dtype=np.float32)
    hold = np.concatenate([np.full(block.shape[1], firmness) for block, firmness in blocks])
    log_odds += sum(around[name] * weight for name, weight in ranker_features.EXPECTED.items())
    repeat = repeat_share * ((around["shares pixels with a person"] - 0.6) / 0.3).clip(0, 1)
    worth = ((boxes["verdict"] == CONFIRMED) * (1 - repeat)).astype(np.float32)
    correction = _fit(columns[known], worth[known], log_odds[known], hold)
    return _sigmoid((log_odds + columns @ correction).astype(float))


def _feature_block(features: Sequence[bytes], known: NDArray[np.bool_]) -> Floats:
    """A box whose features are lost counts as average."""
    lengths = np.fromiter(map(len, features), int, len(features))
    if not (length := np.bincount(lengths[known & (lengths > 0)], minlength=1).argmax()):
        return np.zeros((len(features), 0), np.float32)
    rows = np.flatnonzero(lengths == length)
    values = np.frombuffer(b"".join([features[row] for row in rows.tolist()]), np.float16).astype(np.float32)
    values[~np.isfinite(values)] = 0
    block = np.zeros((len(features), length // 2), np.float32)
    block[rows] = _standardised(values.reshape(len(rows), -1))
    return block


def _standardised(values: Floats) -> Floats:
    return ((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-3)).clip(-4, 4)


def _sigmoid(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds.clip(-30, 30)))


def _fit(columns: Floats, worth: Floats, offset: Floats, hold: Floats) -> Floats:
    """Newton's method. scikit-learn has no offset and no penalty by column, and refuses verdicts of one kind."""

    def loss(weights: Floats) -> float:
        log_odds = offset + columns @ weights
        return float((np.logaddexp(0, log_odds) - worth * log_odds).sum() + hold @ weights**2 / 2)

    weights: Floats = np.zeros(len(hold), np.float32)
    for _ in range(MAX_NEWTON_STEPS):
        chance = _sigmoid(offset + columns @ weights)
        gradient = (chance - worth) @ columns + hold * weights
        scaled = columns * np.sqrt(chance * (1 - chance))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(hold), gradient).astype(np.float32)
        if gradient @ step < 0.1:
            break
        # A whole step overshoots where the detector's scores are far from the verdicts.
        weights = min((weights - step * part for part in (1, 1 / 3, 1 / 10, 1 / 50)), key=loss)
    return weights


def pick(
    boxes: RankerBoxes, chance: Floats, eligible: NDArray[np.bool_], pending: NDArray[np.bool_], count: int
) -> list[int]:
    """Rows of up to `count` eligible boxes, likeliest first.

    A box that overlaps one already picked, or `pending` on screen, is probably the same person. It moves back, and so
    is usually ranked again once that verdict is in.
    """
    rows = np.flatnonzero(eligible & ~pending)
    rows = rows[np.argsort(-chance[rows], kind="stable")[:CONTENDERS]]
    contenders, worth = boxes[rows], chance[rows]

    def hold_back_repeats_of(row: int) -> None:
        same_frame = np.flatnonzero(contenders["frame"] == boxes["frame"][row])
        iou, of_smaller = ranker_features.overlaps(contenders["xyxy"][same_frame], boxes["xyxy"][row])
        worth[same_frame] *= 1 - chance[row] * (2 * np.maximum(2 * iou, of_smaller) - 0.2).clip(0, 0.95)

    for row in np.flatnonzero(pending).tolist():
        hold_back_repeats_of(row)
    picked = []
    for _ in range(min(count, len(rows))):
        best = worth.argmax()
        worth[best] = -np.inf
        picked.append(int(rows[best]))
        hold_back_repeats_of(picked[-1])
    return picked
