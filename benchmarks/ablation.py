"""What does each part of the optimized network and its recipe add, over the same short, fixed number of steps?

Each row trains through the product's own code, and scores the tuned network alone in one pass at its own scale,
so that neither the base network nor a second look blurs the comparison. It prints a JSON line a run.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from detector.search.tuned import run_passes
from models.catalogue import DEFAULT_MODEL
from models.engines.torch_engine import TorchEngine
from models.networks.loading import load_network
from models.tuning import read_tuning
from models.weights import Weights, fetch
from training.datasets.reading import read_dataset
from training.evaluation.matching import match_picture
from training.evaluation.metrics import scores_of
from training.examples import Example, examples_of
from training.trainer.recipe import Recipe, load_recipe
from training.trainer.run import train
from training.trainer.speed import low_precision

QUICK = load_recipe("quick").but(minutes=None, lean=False)
PLAIN = QUICK.but(
    attention="none", p2=False, coarse_levels=True, box_loss="ciou", assigner="iou", kmeans=False, copy_paste=0
)
# A whole frame has several times a crop's pixels. The rate stays what it is for the crops.
AT_640: dict[str, Any] = {"frames": 640, "batch": 4, "base_rate": QUICK.base_rate * 4, "mosaic": 0}
AT_1X: dict[str, Any] = {"enlargement": 1, "crop": 96}
ROWS: dict[str, tuple[Recipe, int]] = {  # With the number of seeds.
    "plain": (PLAIN, 3),
    "quick": (QUICK, 3),
    "cbam": (PLAIN.but(attention="cbam"), 1),
    "se": (PLAIN.but(attention="se"), 1),
    "p2": (PLAIN.but(p2=True), 1),
    "eiou": (PLAIN.but(box_loss="eiou"), 1),
    "wasserstein": (PLAIN.but(assigner="wasserstein"), 1),
    "kmeans": (PLAIN.but(kmeans=True), 1),
    "copy-paste": (PLAIN.but(copy_paste=0.5), 1),
    "super-resolution": (PLAIN.but(super_resolution=True), 1),
    "plain-1x": (PLAIN.but(kmeans=True, **AT_1X), 2),
    "quick-1x": (QUICK.but(**AT_1X), 2),
    "lean": (QUICK.but(lean=True), 1),
    "plain-640": (PLAIN.but(**AT_640), 1),
    "quick-640": (QUICK.but(**AT_640), 1),
}


def score_alone(weights: Weights, examples: Sequence[Example]) -> dict[str, float]:
    engine, tuning = TorchEngine(load_network(weights), "cpu"), read_tuning(weights)
    assert tuning
    with low_precision("cpu"):
        found = [run_passes(engine, example.pixels(), [tuning.scale(example.size_wh)]) for example in examples]
    scores = scores_of(
        [match_picture(own.xyxy, own.score, one.people, one.ignore) for own, one in zip(found, examples, strict=True)]
    )
    return {name: round(getattr(scores, name), 3) for name in ("ap50", "recall", "max_recall")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="a folder with train, val and test")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--on", nargs="+", choices=("val", "test"), default=["val", "test"])
    options = parser.parse_args()
    parts = {name: examples_of(read_dataset(options.site / name)) for name in ("train", *options.on)}
    for name in options.rows:
        recipe, seeds = ROWS[name]
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as folder:
                out, began = Path(folder) / "tuned.pt", time.process_time()
                own = recipe.but(seed=seed, steps=options.steps)
                outcome = train(parts["train"], [], own, fetch(DEFAULT_MODEL), out, out.parent, None, lambda _: None)
                row = {"row": name, "seed": seed, "cpu_s": round(time.process_time() - began)}
                scores = {part: score_alone(fetch(str(out)), parts[part]) for part in options.on}
            extras = {"enlargement": outcome.enlargement, "psnr": outcome.upscaler_psnr}
            print(json.dumps(row | scores | extras), flush=True)


if __name__ == "__main__":
    main()
