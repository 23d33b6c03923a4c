"""How good and how fast is a tuned model, and does it still find ordinary people?

It runs `tinyspot train` on a set's train and val, unless the model's file exists. Each test set then gets a JSON line:
the model's AP50 and time, beside the stock model's. Time is as in `benchmarks.detection`, from file to database.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.detection import ap50, ours
from models.catalogue import DEFAULT_MODEL
from models.tuning import read_tuning
from models.weights import fetch


def train(site: Path, model: Path, steps: int | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        recipe = Path(scratch, "recipe.yaml")
        short = {"steps": steps, "minutes": None, "crop": 128, "checks": 1} if steps else {}
        recipe.write_text(json.dumps({"extends": "quick"} | short))
        options = ["--dataset", site / "train", "--val", site / "val", "--recipe", recipe, "--out", model]
        environment = os.environ | {"TINYSPOT_DATA": str(Path(scratch, "data"))}
        command = [sys.executable, "-m", "tinyspot", "train", *map(str, options)]
        subprocess.run(command, env=environment, stdout=sys.stderr, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="a folder with train, val and test")
    parser.add_argument("others", type=Path, nargs="*", help="further test sets, such as one of ordinary people")
    parser.add_argument("--model", type=Path, help="where the tuned model is, or is to be kept")
    parser.add_argument("--steps", type=int, help="on 128 px crops, in place of the ten minutes of `quick`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = (options.model or Path(scratch, "tuned.pt")).absolute()
        if not model.exists():
            train(options.site, model, options.steps)
        tuning = read_tuning(fetch(str(model)))
        print(tuning and tuning.model_dump_json(), flush=True)
        for test in [options.site / "test", *options.others]:
            pictures = sorted((test / "images").iterdir())
            (tuned, tuned_s), (stock, stock_s) = (ours("auto", pictures, one) for one in (str(model), DEFAULT_MODEL))
            accuracy = {"set": str(test), "ap50": ap50(test, tuned), "stock_ap50": ap50(test, stock)}
            speed = {"ms": round(tuned_s / len(pictures) * 1e3), "times_stock_speed": round(stock_s / tuned_s, 2)}
            print(json.dumps(accuracy | speed), flush=True)


if __name__ == "__main__":
    main()
