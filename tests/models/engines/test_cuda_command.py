"""The command for a machine with a card, run here on the CPU with only the packages that it names within reach."""

import json
import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

NAMED = "torch torchvision ultralytics opencv-python pillow pydantic cachetools"
BARE = """
import runpy, sys
sys.modules.update(dict.fromkeys(set({}) - set(sys.modules)))
runpy.run_module("benchmarks.cuda", run_name="__main__")
"""


def other_modules():
    reached, waiting = set(), NAMED.split()
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in reached:
            reached.add(name)
            needs = map(Requirement, metadata.requires(name) or [])
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    owners = metadata.packages_distributions().items()
    return [module for module, names in owners if not {"tinyspot", *reached} & set(map(canonicalize_name, names))]


@pytest.mark.parametrize("trains", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_it_runs_on_a_bare_machine(weights_folder, tmp_path, monkeypatch, trains):
    monkeypatch.setenv("TINYSPOT_CACHE", str(tmp_path))
    bus = Image.open(Path(find_spec("ultralytics").origin).parent / "assets" / "bus.jpg")
    picture = Image.new("RGB", (640, 160), (150, 145, 140))
    picture.paste(bus.resize((81, 108)), (500, 20))
    labels = [{"image_id": 1, "bbox": bbox} for bbox in ([505, 60, 20, 50], [522, 60, 12, 46])]
    for part in ("train", "val", "test"):
        (tmp_path / part / "images").mkdir(parents=True)
        picture.save(tmp_path / part / "images" / "far.png")
        coco = {"images": [{"id": 1, "file_name": "far.png"}], "annotations": labels}
        (tmp_path / part / "annotations.json").write_text(json.dumps(coco))
    (recipe := tmp_path / "short.yaml").write_text("{extends: full, crop: 96, batch: 2, steps: 2, checks: 1}")
    arguments = [weights_folder / "yolo11n.pt", tmp_path / "test", "--device", "cpu", "--only", "accuracy"]
    arguments += ["peers", "training", "--train", tmp_path, "--recipe", recipe, "--minutes", "0.2"] * trains
    blocked = other_modules()
    assert {"av", "scipy", "tifffile", "openvino"} < set(blocked)
    result = subprocess.run([sys.executable, "-c", BARE.format(blocked), *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.split()[1]) > 0.5
    assert not trains or ("SAHI is left out" in result.stdout and "optimized: AP50" in result.stdout)
