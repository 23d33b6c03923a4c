import subprocess
import sys
from importlib.metadata import distribution

# In a process of its own, since only the first calls into OpenVINO are at risk.
TOGETHER = """
import sys
import numpy as np
from concurrent.futures import ThreadPoolExecutor
from PIL import Image
from models.weights import fetch
from workflows.detection.networks import Networks

networks, rgb = Networks(), np.asarray(Image.open(sys.argv[1]))
def find():
    return networks.finder(fetch("yolo11n"), len).find(rgb, "auto").xyxy.tolist()
with ThreadPoolExecutor(3) as pool:
    read = pool.submit(networks.read_postures, fetch("yolo11n-pose"), rgb, np.array([[48.0, 398, 245, 904]]))
    first, second = pool.submit(find), pool.submit(find)
print(read.result()[0][0], first.result() == second.result() == find() != [])
"""


def test_threads_that_start_together_share_the_networks(weights_folder, monkeypatch):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    bus = distribution("ultralytics").locate_file("ultralytics/assets/bus.jpg")
    result = subprocess.run([sys.executable, "-c", TOGETHER, bus], capture_output=True, text=True, timeout=600)
    assert result.stdout.split() == ["standing", "True"], result.stderr
