"""What tinyspot notes in a checkpoint. It is a JSON member of the archive, so it is read without torch."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from models.notes import TUNING, add_note, read_note
from models.weights import ModelError, Weights


class Tuning(BaseModel, frozen=True, allow_inf_nan=False):
    """The tuned network is shown pictures at `enlargement`, or whole with a longer side of `frame_side`.

    It knows people whose longer side is up to `largest_px` in the picture. With `stock_search`, the base network
    searches every picture in full beside it. Without, the tuned network is trusted with the people of its own sizes.
    """

    network: str = Field(max_length=100)
    enlargement: float = Field(ge=1, le=4)
    frame_side: Literal[640, 960, 1280] | None = None
    largest_px: float = Field(gt=0)
    stock_search: bool = True
    blend_scores: bool = False  # For a network that has learned too little to be trusted alone.

    def scale(self, size_wh: tuple[int, int]) -> float:
        return self.frame_side / max(size_wh) if self.frame_side else self.enlargement


def read_tuning(weights: Weights) -> Tuning | None:
    """None for a model that tinyspot did not train. Raises ModelError."""
    if weights.is_base or (note := read_note(weights.path, TUNING)) is None:
        return None
    try:
        return Tuning.model_validate_json(note)
    except ValidationError as error:
        raise ModelError(f"{weights.path.name} is damaged: its note on how it was trained cannot be read.") from error


def write_tuning(checkpoint: Path, tuning: Tuning) -> None:
    add_note(checkpoint, TUNING, tuning.model_dump_json())


def base_of(weights: Weights) -> Weights:
    """The network that a tuned model started from, which is kept in the same file. For stock weights, their own."""
    return replace(weights, sha256=hashlib.sha256(f"base of {weights.sha256}".encode()).hexdigest(), is_base=True)
