"""What a training keeps on disk so that it can be resumed."""

import hashlib
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from base.files import atomic_write
from models.weights import Weights
from training.examples import Example
from training.trainer.outcome import CurvePoint
from training.trainer.recipe import Recipe


@dataclass
class History:
    """`progress` is the share of the schedule that is done. `best` is the weights at the best check so far."""

    batch: int
    steps: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    loss: list[CurvePoint] = field(default_factory=list)
    ap50: list[CurvePoint] = field(default_factory=list)
    best: dict[str, torch.Tensor] | None = None
    upscaler_psnr: dict[str, float] | None = None

    def checks_since_best(self) -> int:
        values = [value for _, value in self.ap50]
        return len(values) - 1 - values.index(max(values)) if any(values) else 0


class StateFile:
    """Named after everything that the result depends on, so that no other training can resume from it."""

    def __init__(self, folder: Path, parts: Sequence[Sequence[Example]], recipe: Recipe, start: Weights) -> None:
        digest = hashlib.sha256(f"{recipe.model_dump_json()} {start.sha256} {list(map(len, parts))}".encode())
        for one in (example for part in parts for example in part):
            digest.update(f"{one.name, one.size_wh, one.people.tolist(), one.ignore.tolist()}".encode())
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{digest.hexdigest()[:24]}.state"

    def read(self) -> tuple[History, dict[str, Any]] | None:
        try:
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            return None
        return History(**saved["history"]), saved["fitter"]

    def write(self, history: History, fitter: dict[str, Any]) -> None:
        with atomic_write(self.path) as partial, partial.open("wb") as file:
            torch.save({"history": vars(history), "fitter": fitter}, file)
