"""The one type for detections."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

POSTURES = ("standing", "sitting", "squatting", "lying", "unknown")
COLOURS = ("black", "grey", "white", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")
FACINGS = ("front", "side", "back", "unknown")


@dataclass(frozen=True)
class People:
    """Parallel arrays, one row a person.

    `xyxy` is (N, 4), in pixels of the upright, full-size picture. `features` is (N, D): what the network saw at each
    box, for the review ranker. D is fixed for a model, and may be 0. YOLO11n has 89: the class branch's last 80
    features, the spread of the 4 edges, log2 of the stride, and the 4 that `search.merging.merge` adds.
    """

    xyxy: NDArray[np.float32]
    score: NDArray[np.float32]
    features: NDArray[np.float16]

    def __post_init__(self) -> None:
        count = len(self.score)
        if self.xyxy.shape != (count, 4) or self.features.ndim != 2 or len(self.features) != count:
            raise ValueError(f"Arrays disagree: {self.xyxy.shape}, {self.score.shape}, {self.features.shape}")

    @classmethod
    def empty(cls, feature_count: int = 0) -> Self:
        return cls(np.zeros((0, 4), np.float32), np.zeros(0, np.float32), np.zeros((0, feature_count), np.float16))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the rows of one or more parts, in order."""
        return cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.features for part in parts]),
        )

    @property
    def size(self) -> NDArray[np.float32]:
        """The longer side of each box: a person's height, or their length where they lie."""
        return np.maximum(self.xyxy[:, 2] - self.xyxy[:, 0], self.xyxy[:, 3] - self.xyxy[:, 1])

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> Self:
        return type(self)(self.xyxy[rows], self.score[rows], self.features[rows])
