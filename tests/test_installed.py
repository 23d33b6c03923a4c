"""The wheel, installed outside the checkout. Its dependencies are borrowed from this environment, to save gigabytes."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

from benchmarks.support.live_app import LiveApp
from tests.support.footage import write_video

CHECKOUT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a fresh git repository."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    for step in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "All"],
    ):
        run("git", *step, cwd=folder)
    return folder


@pytest.mark.parametrize("way", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_serve_detect_and_the_python_examples_work_when_installed(way, repository, weights_folder, tmp_path):
    package = f"git+{repository.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, repository)
        (package,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays off the path.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    environment = os.environ | {
        "PYTHONPATH": "",
        "TINYSPOT_WEIGHTS": str(weights_folder),
        "TINYSPOT_DATA": str(tmp_path / "data"),
    }
    install = "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", package
    run(tmp_path / "venv/bin/python", *install, env=environment, cwd=tmp_path)
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"tinyspot", "borrowed.pth"}

    command = tmp_path / "venv/bin/tinyspot"
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "__init__.py").write_text("raise SystemExit('the user\\'s own package')")
    sample = distribution("ultralytics").locate_file("ultralytics/assets/bus.jpg")
    detect = "detect", sample, "--detail", "640", "--coco", "found.json", "--json"
    (file,) = json.loads(run(command, *detect, env=environment, cwd=tmp_path))["files"]
    boxes = json.loads((tmp_path / "found.json").read_text())["annotations"]
    assert sum(box["score"] > 0.5 for box in boxes) >= 3
    assert (file["outcome"], file["proposals"]) == ("analysed", len(boxes)) and 3 <= file["count"] <= 5

    (small := Image.open(sample).resize((240, 320))).save(tmp_path / "beach.jpg")
    write_video(tmp_path / "gate.mp4", [np.asarray(small)] * 2)
    manual = "".join(
        page.read_text(encoding="utf-8") for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")]
    )
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    printed = "".join(run(tmp_path / "venv/bin/python", "-c", each, env=environment, cwd=tmp_path) for each in examples)
    assert re.search(r"^[3-5] people\n\[\[", printed, re.MULTILINE)
    (tmp_path / "models" / "__init__.py").write_text("")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        run(tmp_path / "venv/bin/python", "-c", "import models, tinyspot", env=environment, cwd=tmp_path)
    assert "has imported another" in refusal.value.stderr
    (tmp_path / "models" / "__init__.py").write_text("raise SystemExit('the user\\'s own package')")

    with LiveApp(tmp_path / "data", environment, (str(command), "serve", "--port"), tmp_path) as app:
        links = psutil.Process(app.process.pid).net_connections()
        assert {link.laddr.ip for link in links if link.status == "LISTEN"} == {"127.0.0.1"}
        for path in ("review", "tinyspot/ui/review/workbench.js", "tinyspot/frames/1/thumbnail"):
            assert httpx.get(f"{app.url}/{path}", trust_env=False).status_code == 200


def test_each_dependency_has_a_tested_version_in_its_range():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    lines = (CHECKOUT / "constraints.txt").read_text().splitlines()
    # A line that named a host would not parse.
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    tested = {pin.name: next(iter(pin.specifier)).version for pin in pins}
    for wanted in map(Requirement, sum(project["optional-dependencies"].values(), project["dependencies"])):
        assert wanted.name == "tinyspot" or tested[canonicalize_name(wanted.name)] in wanted.specifier
