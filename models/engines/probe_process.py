"""Load the model that is named, and run it on a blank picture. `models.engines.probe` starts this."""

import sys
from pathlib import Path

import numpy as np

from models import licence
from models.engines.probe import REFUSED
from models.engines.torch_engine import TorchEngine
from models.networks.loading import load_network
from models.tuning import base_of, read_tuning
from models.weights import ModelError, Weights


def main() -> None:
    file = Path(sys.argv[1])
    weights = Weights(file.stem, file, "")
    try:
        for each in [weights, base_of(weights)] if read_tuning(weights) else [weights]:
            engine = TorchEngine(load_network(each), "cpu")
            if licence.is_accepted() or not licence.covers(file):
                list(engine.run([np.zeros((320, 320, 3), np.uint8)], 0.5))
    except ModelError as refusal:
        print(refusal)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
