import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from models import weights
from models.catalogue import CATALOGUE, DETECTORS, DETR_MODEL, Pin, PublishedModel
from models.weights import ModelError, Weights, WeightsUnavailable, fetch, find

CONTENT = bytes(range(256)) * 3000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
BODIES = {"/good": CONTENT, "/wrong": CONTENT[::-1], "/cut": CONTENT[:1000], "/long": CONTENT * 2}


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = BODIES.get(self.path, b"")
        self.send_response(200 if body else 302 if self.path == "/moved" else 403)
        self.send_header("Location", "/good")
        self.send_header("Content-Length", str(len(CONTENT if self.path == "/cut" else body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TINYSPOT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("TINYSPOT_WEIGHTS", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache" / "weights"


@pytest.fixture
def publish(monkeypatch):
    """Point a catalogue name at paths on a local server. Returns the list of paths that it is asked for."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def publish(*paths, name="yolo11n"):
            urls = tuple(f"http://127.0.0.1:{server.server_port}/{path}" for path in paths)
            pins = tuple(Pin(pin.path, len(CONTENT), SHA256, urls) for pin in CATALOGUE[name].pins)
            monkeypatch.setitem(CATALOGUE, name, PublishedModel(CATALOGUE[name].path, pins))
            return server.asked

        yield publish
        server.shutdown()


def test_find_never_downloads(publish):
    asked = publish("good")
    assert find("yolo11n") is None
    assert asked == []


def test_download_reports_progress_and_is_kept(publish, cache):
    asked, steps = publish("moved"), []
    got = fetch("yolo11n", lambda done, total: steps.append((done, total)))
    assert got == Weights("yolo11n", cache / "yolo11n.pt", SHA256)
    assert len(steps) > 1 and steps == sorted(steps) and steps[-1] == (len(CONTENT), len(CONTENT))
    assert fetch("yolo11n") == find("yolo11n.pt") == find(str(got.path)) == got
    assert asked == ["/moved", "/good"]


@pytest.mark.parametrize(
    ("path", "cause"), [("wrong", "checksum"), ("cut", "cut short"), ("long", "larger"), ("refuses", "HTTP 403")]
)
def test_bad_download_is_explained_and_not_kept(publish, cache, path, cause):
    publish(path)
    with pytest.raises(WeightsUnavailable, match=f"(?s)TINYSPOT_WEIGHTS.*cache.*/{path}: .*{cause}"):
        fetch("yolo11n")
    assert not [file for file in cache.iterdir() if file.suffix != ".lock"]


@pytest.mark.parametrize("first", ["refuses", "wrong", "cut"])
def test_second_host_is_tried(publish, first):
    publish(first, "good")
    assert fetch("yolo11n").path.read_bytes() == CONTENT


def test_fetches_at_once_download_once(publish):
    asked = publish("good")
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(fetch, ["yolo11n"] * 4))) == 1
    assert asked == ["/good"]


def test_damaged_download_is_replaced(publish):
    publish("good")
    fetch("yolo11n").path.write_bytes(b"damaged")
    assert find("yolo11n") is None
    assert fetch("yolo11n").sha256 == SHA256


def test_named_file_then_own_folder_then_cache(publish, tmp_path, monkeypatch):
    publish("good")
    fetch("yolo11n")
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "yolo11n.pt").write_bytes(b"not the pinned file")
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(tmp_path / "own"))
    assert fetch("yolo11n.pt").path == tmp_path / "own" / "yolo11n.pt"
    (tmp_path / "yolo11n.pt").write_bytes(b"named")
    assert fetch("yolo11n.pt").path == tmp_path / "yolo11n.pt"
    assert len(list((tmp_path / "own").iterdir())) == 1


@pytest.mark.parametrize("name", ["yolo99", "missing/yolo11n.pt", "~nobody.pt", ""])
def test_unknown_model_is_never_swapped_for_another(name):
    with pytest.raises(ModelError, match=", ".join(DETECTORS)):
        fetch(name)


def test_changed_file_gets_a_new_hash(tmp_path):
    (tmp_path / "site.pt").write_bytes(b"first")
    before = find("site.pt")
    (tmp_path / "site.pt").write_bytes(b"the second")
    assert find("site.pt").sha256 != before.sha256


def test_detr_is_a_folder(publish, cache):
    publish("good", name=DETR_MODEL)
    steps = []
    got = fetch(DETR_MODEL, lambda done, total: steps.append((done, total)))
    assert got == find(str(got.path)) == Weights(DETR_MODEL, cache / DETR_MODEL, SHA256)
    assert steps[-1] == (2 * len(CONTENT), 2 * len(CONTENT))


def test_detr_without_its_extra_says_what_to_install(publish, monkeypatch):
    asked = publish("good", name=DETR_MODEL)
    monkeypatch.setattr(weights, "find_spec", lambda name: None)
    with pytest.raises(ModelError, match="pip install"):
        fetch(DETR_MODEL)
    assert asked == []


def test_cache_that_cannot_be_written_is_named(publish, cache):
    publish("good")
    cache.parent.write_text("a file, not a folder")
    with pytest.raises(WeightsUnavailable, match="cannot be saved in"):
        fetch("yolo11n")
