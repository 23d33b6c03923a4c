"""Load the model that is named, and run it on a blank picture. `workflows.train.probe` starts this."""

import sys
from pathlib import Path

import numpy as np

from models import licence
from models.engines.torch_engine import TorchEngine
from models.networks.loading import load_network
from models.tuning import base_of, read_tuning
from models.weights import ModelError, Weights
from workflows.train.probe import REFUSED


def main(path: str) -> None:
    file = Path(path)
    weights = Weights(file.stem, file, "")
    try:
        for each in [weights, base_of(weights)] if read_tuning(weights) else [weights]:
            engine = TorchEngine(load_network(each), "cpu")
            if licence.is_accepted() or not licence.covers(file):
                list(engine.run([np.zeros((320, 320, 3), np.uint8)], 0.5))
    except ModelError as refusal:
        sys.stdout.buffer.write(str(refusal).encode(errors="replace"))
        sys.exit(REFUSED)
