import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from base.errors import BadRequest
from detector.video import read_frames
from storage.queries.video import recordings, stretches
from tests.support.cameras import PASSWORD, RATE, Camera, Certificate
from tests.support.footage import number_in, numbered
from tests.support.receivers import Web, receiving
from workflows.live.feeds.certificates import Certificates
from workflows.live.feeds.stream import following, host_of
from workflows.live.feeds.tunnel import endpoint

PICTURES = [numbered(number) for number in range(200)]


@pytest.fixture
def trusted(store):
    return Certificates(store)


def content(path):
    with suppress(OSError):
        return path.read_bytes()
    return b""


def until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_late_frames_are_dropped_and_a_lost_camera_is_found_again(scheme, trusted):
    with Camera(scheme, PICTURES) as camera, following(camera.url, trusted) as feed:
        first = number_in(feed.take(30).rgb)
        time.sleep(20 / RATE)
        assert number_in(feed.take(30).rgb) > first + 4
        camera.is_up = False
        assert PASSWORD not in until(lambda: feed.trouble)
        feed.take(0)
        camera.is_up = True
        assert feed.take(30) and camera.plays == 2 and feed.trouble is None


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_wrong_password_is_named_as_the_cause(scheme, trusted):
    with Camera(scheme, PICTURES) as camera, following(camera.url.replace(PASSWORD, "wrong"), trusted) as feed:
        assert until(lambda: feed.trouble) == "the camera refuses the user name or password"


@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_a_changed_certificate_hears_nothing_until_it_is_trusted(scheme, store, tmp_path):
    first, second, told = Certificate(tmp_path / "first"), Certificate(tmp_path / "second"), []
    with Camera(scheme, PICTURES, first) as camera:
        with following(camera.url, Certificates(store, told.append)) as feed:
            assert feed.take(30) and first.fingerprint in told[0]
            camera.certificate, camera.is_up = second, False
            until(lambda: feed.trouble)
            camera.is_up = True
            until(lambda: f"--trust {second.fingerprint}" in feed.trouble)
        with following(camera.url, trusted := Certificates(store)) as feed:
            assert "certificate has changed" in until(lambda: feed.trouble)
            assert {certificate for certificate, _ in camera.heard} == {first}
            with pytest.raises(BadRequest, match="64 hexadecimal"):
                trusted.trust(*endpoint(camera.url), "yes")
            trusted.trust(*endpoint(camera.url), second.fingerprint.upper())
            assert feed.take(30)
        assert scheme == "rtsps" or f"Host: {camera.host}" in camera.heard[0][1]


def test_an_authority_may_renew_a_certificate_but_no_self_signed_one_follows_it(trusted, tmp_path, monkeypatch):
    first, renewed, other = (Certificate(tmp_path / name) for name in ("first", "renewed", "other"))
    with Camera("https", PICTURES) as camera:
        for camera.certificate in (first, renewed):
            monkeypatch.setenv("SSL_CERT_FILE", str(camera.certificate.file))
            with following(camera.url, trusted) as feed:
                assert feed.take(30)
        camera.certificate = other
        with following(camera.url, trusted) as feed:
            assert "certificate has changed" in until(lambda: feed.trouble)


@pytest.mark.parametrize(("scheme", "onward"), [("http", "https"), ("https", "https"), ("https", "http")])
def test_no_redirect_gets_round_the_check(scheme, onward, trusted, tmp_path):
    certificates = {"https": Certificate(tmp_path / "camera"), "http": None}
    with (
        Camera(scheme, PICTURES, certificates[scheme]) as camera,
        Camera(onward, PICTURES, certificates[onward]) as other,
    ):
        camera.moved_to = other.url
        with following(camera.url, trusted) as feed:
            assert "redirects" in until(lambda: feed.trouble) and not other.heard


def test_a_proxy_in_the_environment_is_not_used(monkeypatch, trusted):
    with Camera("http", PICTURES) as camera, Camera("http", PICTURES) as proxy:
        monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
        monkeypatch.delenv("no_proxy", raising=False)
        with following(camera.url, trusted) as feed:
            assert feed.take(30) and (camera.plays, proxy.plays) == (1, 0)


@pytest.mark.parametrize("rest", ["ann:s3cret@cam:554/a", "cam:554/user=ann&password=s3cret", "cam:554/a?pwd=s3cret"])
def test_only_the_host_is_ever_shown(rest):
    assert host_of(f"rtsp://{rest}") == "cam:554"


@pytest.mark.parametrize(
    "address", ["file:///s3cret.mp4", "s3cret.mp4", "rtsp://ann:s3cret/x@cam", "rtsp://ann:12#s3cret@cam", "http://"]
)
def test_a_bad_address_is_refused_without_being_repeated(address):
    with pytest.raises(BadRequest) as refusal:
        host_of(address)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.skipif(sys.platform == "win32", reason="it stops the command with a signal")
def test_watch_stores_people_outlives_an_outage_and_keeps_the_password_to_itself(
    store, shared, weights_folder, tmp_path
):
    street = [frame.rgb for frame in read_frames(shared / "data" / "video" / "street.mp4", RATE)]
    certificate, hook = Certificate(tmp_path / "camera"), f"json://ann:{PASSWORD}@{{}}/hook"
    with Camera("rtsps", street, certificate) as camera, receiving(Web, hook) as away:
        own = {
            "no_proxy": "127.0.0.1",
            "TINYSPOT_DATA": str(store.folder),
            "TINYSPOT_WEIGHTS": str(weights_folder),
            "TINYSPOT_CAMERA": camera.url,
        }
        command = [sys.executable, "-m", "tinyspot", "watch", "--trust", certificate.fingerprint]
        command += ["--notify", away.address]
        with subprocess.Popen(command, env=os.environ | own, stdout=-1, stderr=subprocess.STDOUT, text=True) as watch:
            said, watchdog = "", threading.Timer(180, watch.kill)
            watchdog.start()
            try:
                for awaited in ("Analysing 640 x 480", "ALARM: The camera has stalled", "Analysing 640 x 480"):
                    while awaited not in (line := watch.stdout.readline()):
                        assert line, said
                        said += line
                    said += line
                    camera.is_up = not camera.is_up
                files = b"".join(map(content, store.folder.rglob("*")))
            finally:
                watch.send_signal(signal.SIGTERM)
                watchdog.cancel()
            said += watch.stdout.read()
    assert "ALERT: someone entered Whole view" in said and "No authority" not in said
    assert all(words in b"".join(away.received) for words in (b"ALERT", b"has stalled", b"Watching has stopped"))
    assert watch.returncode == 0 and PASSWORD not in said and PASSWORD.encode() not in files
    with store.db.read() as db:
        (recording,) = recordings.listed(db, None)
        before, after = stretches.of_sources(db, [recording.id])
        assert recordings.frames_between(db, recording.id)
    assert recording.camera == camera.host and after.start_s - before.reached_s > 3
