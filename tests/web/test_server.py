import os
import socket
import subprocess
import sys

import psutil
import pytest
from websockets.exceptions import InvalidStatus

from benchmarks.support.live_app import free_port
from cli.main import main
from storage.store import Store
from tests.support.fixtures import seed
from tests.support.team import CHECKOUT, HOST, STREAMLIT, sign_in, visitor, with_team, without_worker
from tests.web.sockets import open_socket
from web.reach import objection


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Started as on Windows, by Streamlit's own command."""
    store = Store(tmp_path_factory.mktemp("data"))
    seed(store, [(10, 10, 16, 24, 0.5)])
    with without_worker(store, command=(*STREAMLIT, "--server.port"), folder=CHECKOUT) as app:
        yield app


@pytest.fixture
def client(served):
    with visitor(served) as opened:
        yield opened


def test_it_listens_on_loopback_alone_and_never_loads_torch(served, client):
    assert client.get("/tinyspot/frames/1/thumbnail").status_code == 200
    process = psutil.Process(served.process.pid)
    assert {link.laddr.ip for link in process.net_connections() if link.status == "LISTEN"} == {"127.0.0.1"}
    assert not [region for region in process.memory_maps() if "libtorch" in region.path]


@pytest.mark.parametrize("path", ["/", "/review", "/tinyspot/frames/1/thumbnail", "/_stcore/health"])
@pytest.mark.parametrize(
    "headers", [{"Host": "site.example"}, {"Origin": "http://site.example"}, {"Sec-Fetch-Site": "cross-site"}]
)
def test_other_sites_are_refused(client, path, headers):
    assert client.get(path, headers=headers).status_code == 403


def test_so_is_their_socket(served):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(served, origin="http://localhost:1")


def test_other_machines_are_refused():
    assert "only its own machine" in objection({"client": ("192.0.2.7", 1), "headers": [(b"host", b"localhost")]})


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via"])
def test_so_is_what_a_proxy_forwards_as_localhost(client, header):
    assert client.get("/tinyspot/frames/1/thumbnail", headers={header: "127.0.0.1"}).status_code == 403


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("frame", "{", 400),
        ("frame", '{"id": 99}', 404),
        ("submit", '{"store": "another", "actions": []}', 400),
        ("gallery", '{"filter": {"collection": 1e30}, "show": "People", "page": 0}', 400),
        ("frame", " " * 17_000_000, 400),
    ],
    ids=range(5),
)
def test_a_bad_request_gets_its_cause(client, path, body, status):
    answer = client.post(f"/tinyspot/{path}", content=body)
    assert (answer.status_code, bool(answer.json()["error"])) == (status, True)


@pytest.mark.parametrize(
    ("flags", "settings", "config"),
    [
        (["--server.address", "0.0.0.0"], {}, ""),
        ([], {"STREAMLIT_SERVER_ALLOWED_HOSTS": HOST}, ""),
        pytest.param([], {"STREAMLIT_SERVER_ADDRESS": "0.0.0.0"}, "", marks=pytest.mark.slow),
        pytest.param([], {}, "server.allowedHosts = ['*']", marks=pytest.mark.slow),
    ],
)
def test_streamlits_command_serves_nobody_else_without_accounts(store, flags, settings, config):
    (store.folder / ".streamlit").mkdir()
    (store.folder / ".streamlit/config.toml").write_text(config)
    command = [*STREAMLIT, "--server.headless=true", f"--server.port={free_port()}", *flags]
    environment = os.environ | {"TINYSPOT_DATA": str(store.folder)} | settings
    done = subprocess.run(command, env=environment, cwd=store.folder, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "tinyspot user add" in done.stderr) == (2, True)


def test_another_server_on_every_address_needs_sign_in_whatever_the_settings_say(store):
    command = (sys.executable, "-m", "uvicorn", "app:app", "--host", "0.0.0.0", "--port")
    with without_worker(store, command=command, folder=CHECKOUT) as app, visitor(app) as client:
        assert client.post("/tinyspot/tally", json={}).status_code == 401
        assert "no accounts yet" in client.get("/tinyspot/sign-in").text
        with_team(store)
        sign_in(client, "ben")
        assert client.post("/tinyspot/tally", json={}).status_code == 200


@pytest.fixture
def refusal(store, monkeypatch, capsys):
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    monkeypatch.setattr("cli.commands.serve.streamlit", lambda *_, **__: pytest.fail("it would have started"))

    def serve(*flags):
        assert main(["serve", *flags]) == 2
        return capsys.readouterr().err

    return serve


@pytest.mark.parametrize("flags", [("--host", "0.0.0.0"), ("--host", ""), ("--allow-host", HOST)])
def test_our_command_serves_nobody_else_without_accounts(refusal, flags):
    assert "tinyspot user add" in refusal(*flags)


def test_a_busy_port_is_named_with_the_way_out(refusal):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "with --port" in refusal("--port", str(busy.getsockname()[1]))
