import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(code, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True)


def test_ultralytics_is_safe_and_offline_whatever_the_shell_says(tmp_path):
    result = run(
        "import models.networks.checkpoint; from ultralytics import utils as u;"
        "print(u.SAFE_LOAD, u.ONLINE, u.AUTOINSTALL, u.SETTINGS['sync'], u.SETTINGS['mlflow'], u.USER_CONFIG_DIR)",
        TINYSPOT_CACHE=str(tmp_path),
        ULTRALYTICS_SAFE_LOAD="0",
        YOLO_AUTOINSTALL="true",
    )
    assert result.stdout.startswith(f"True False False False False {tmp_path}"), result.stderr


def test_what_the_web_process_uses_is_light():
    heavy = "{'torch', 'ultralytics', 'openvino', 'transformers', 'cv2'}"
    result = run(f"import sys, models.weights, detector.detail; print({heavy} & set(sys.modules))")
    assert result.stdout.strip() == "set()", result.stderr


def test_missing_libgl_names_the_packages(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    assert "libgl1 libglib2.0-0" in run("import detector.finder", PYTHONPATH=str(tmp_path)).stderr
