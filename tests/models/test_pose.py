import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from models.engines import openvino_cache
from models.pose import CROP_PX, PoseNetwork
from models.weights import ModelError, find


@pytest.fixture(scope="module")
def weights(weights_folder):
    return find(str(weights_folder / "yolo11n-pose.pt"))


@pytest.fixture(scope="module")
def crop():
    from ultralytics.utils import ASSETS

    return np.array(Image.open(ASSETS / "bus.jpg").resize((CROP_PX, CROP_PX), box=(0, 350, 600, 950)))


@pytest.mark.parametrize("engine", ["openvino-fp32", "pytorch"])
def test_keypoints_are_those_of_ultralytics(weights, crop, engine, monkeypatch):
    from ultralytics import YOLO

    monkeypatch.setenv("TINYSPOT_ENGINE", engine)
    blank, poses = PoseNetwork(weights).run([np.zeros_like(crop), crop], 0.3)
    (expected,) = YOLO(weights.path).predict(Image.fromarray(crop), imgsz=CROP_PX, device="cpu", verbose=False)
    best = poses.score.argmax()
    assert blank.keypoints.shape == (0, 17, 3)
    np.testing.assert_allclose(poses.xyxy[best], expected.boxes.xyxy[0], atol=0.1)
    np.testing.assert_allclose(poses.keypoints[best], expected.keypoints.data[0], atol=0.1)


def test_a_cached_engine_starts_without_torch(weights, monkeypatch):
    monkeypatch.setenv("TINYSPOT_ENGINE", "openvino-fp32")
    PoseNetwork(weights)
    code = (
        "import sys; from models.pose import PoseNetwork; from models.weights import find;"
        "PoseNetwork(find(sys.argv[1])); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, weights.path], cwd=Path(__file__).parents[2], check=True)


@pytest.mark.slow
def test_a_damaged_cache_is_rebuilt(weights, crop, tmp_path, monkeypatch):
    monkeypatch.setenv("TINYSPOT_ENGINE", "openvino-fp32")
    monkeypatch.setenv("TINYSPOT_CACHE", str(tmp_path))
    (before,) = PoseNetwork(weights).run([crop], 0.3)
    (path,) = tmp_path.rglob(openvino_cache._POSE_FILE)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(100_000))
    (after,) = PoseNetwork(weights).run([crop], 0.3)
    np.testing.assert_allclose(after.keypoints, before.keypoints, atol=0.01)


def test_a_model_without_keypoints_is_refused(shared):
    with pytest.raises(ModelError, match="not a YOLO11 pose model"):
        PoseNetwork(find(str(shared / "weights/yolo11n.pt")))
