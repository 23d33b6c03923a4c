"""The command for a machine with a card, run here on the CPU with tinyspot's other dependencies out of reach."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

ABSENT = "alembic av dbos httpx nncf openvino platformdirs pycocotools pydantic sahi sklearn sqlalchemy supervision"
BARE = f"""
import runpy, sys
sys.modules.update(dict.fromkeys({ABSENT.split()}))
runpy.run_module("benchmarks.cuda", run_name="__main__")
"""


def test_batches_give_the_people_of_single_tiles(weights_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("TINYSPOT_CACHE", str(tmp_path))
    (tmp_path / "images").mkdir()
    bus = Image.open(Path(find_spec("ultralytics").origin).parent / "assets" / "bus.jpg")
    picture = Image.new("RGB", (800, 400), (150, 145, 140))
    picture.paste(bus.resize((81, 108)), (600, 200))
    picture.save(tmp_path / "images" / "far.png")
    labels = [{"image_id": 1, "bbox": bbox} for bbox in ([605, 240, 20, 50], [622, 240, 12, 46])]
    coco = {"images": [{"id": 1, "file_name": "far.png"}], "annotations": labels}
    (tmp_path / "annotations.json").write_text(json.dumps(coco))
    arguments = [weights_folder / "yolo11n.pt", tmp_path, "--device", "cpu", "--batches", "0"]
    result = subprocess.run([sys.executable, "-c", BARE, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.split()[1]) > 0.5
