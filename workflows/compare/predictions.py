"""One model over the pictures, as `detect` runs it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from detector.detail import Detail
from detector.finder import Finder
from detector.people import People
from detector.photos import RefusedFile
from models.engines.choice import open_engine
from models.engines.engine import Engine, Notify
from models.weights import Weights
from workflows.labelled.pictures import LabelledPicture


@dataclass(frozen=True)
class Predictions:
    """`found`, `seconds` and `refused` go by a picture's place. `networks` are two for a tuned model."""

    engine: str
    networks: list[Weights]
    found: dict[int, People]
    seconds: dict[int, float]
    refused: dict[int, str]

    @property
    def fps(self) -> float:
        """Of finding people, without decoding, and without the first picture, which warms the engine up."""
        seconds = list(self.seconds.values())
        return float(1 / np.mean(seconds[1:] or seconds))


def predict(
    weights: Weights, pictures: Sequence[LabelledPicture], detail: Detail, report: Callable[[int, str], None]
) -> Predictions:
    """`report` gets the pictures done, and a line for the user."""
    networks = []

    def opener(network: Weights, notify: Notify) -> Engine:
        networks.append(network)
        return open_engine(network, notify)

    report(0, f"Loading {weights.name}")
    finder = Finder(weights, lambda line: report(0, line), opener)
    predictions = Predictions(finder.engine_name, networks, {}, {}, {})
    for place, picture in enumerate(pictures):
        report(place, f"{weights.name}: picture {place + 1:,} of {len(pictures):,}")
        try:
            rgb = picture.example.pixels()
        except RefusedFile as error:
            predictions.refused[place] = str(error)
            continue
        began = time.perf_counter()
        people = finder.find_in_video([rgb], detail)[0] if picture.in_video else finder.find(rgb, detail)
        predictions.seconds[place] = time.perf_counter() - began
        predictions.found[place] = People(people.xyxy, people.score, np.zeros((len(people), 0), np.float16))
    return predictions


def parameters(predictions: Predictions) -> int:
    """Of the networks as they run: fused, and cut down to people."""
    from models.networks.loading import load_network  # Imports torch.

    return sum(tensor.numel() for each in predictions.networks for tensor in load_network(each).parameters())


def file_bytes(weights: Weights) -> int:
    files = weights.path.rglob("*") if weights.path.is_dir() else [weights.path]
    return sum(file.stat().st_size for file in files if file.is_file())
