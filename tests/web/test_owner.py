import asyncio
import os
import re
import socket
import subprocess
import sys

import httpx
import pytest
from starlette.responses import PlainTextResponse

from storage.store import Store
from tests.support.fixtures import seed
from tests.support.team import CHECKOUT, STREAMLIT, visitor, without_worker
from tests.web.sockets import open_socket
from web import owner, peers, reach
from web.guard import Guard

NOBODY = 65534
PATHS = "/", "/review", "/tinyspot/frames/1/thumbnail", "/_stcore/stream"
# Prints each path's status. It gives up root once Python has started, which nobody may be unable to run.
CLIENT = """
import encodings.idna, http.client, os, sys
uid, host, port, forwarded, *paths = sys.argv[1:]
os.setuid(int(uid))
for path in paths:
    headers = {"X-Forwarded-For": forwarded} if forwarded else {}
    if path.endswith("stream"):
        headers |= {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
        headers["Sec-WebSocket-Key"] = "dGhlIHNhbXBsZSBub25jZQ=="
    link = http.client.HTTPConnection(host, int(port))
    link.request("GET", path, headers=headers)
    print(link.getresponse().status)
"""
as_root = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="only root can be another user")


def statuses(uid, port, forwarded=""):
    command = [sys.executable, "-c", CLIENT, str(uid), "localhost", str(port), forwarded, *PATHS]
    return list(map(int, subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.split()))


@as_root
def test_another_user_of_the_machine_gets_no_page_route_or_socket(tmp_path):
    seed(store := Store(tmp_path / "data"), [(10, 10, 16, 24, 0.5)])
    with without_worker(store, command=(*STREAMLIT, "--server.port"), folder=CHECKOUT) as app:
        assert statuses(0, app.port) == [200, 200, 200, 101]
        assert statuses(NOBODY, app.port) == [403] * 4
        with socket.create_connection(("127.0.0.1", app.port)) as owners:
            assert statuses(NOBODY, app.port, f"127.0.0.1:{owners.getsockname()[1]}") == [403] * 4
        with visitor(app) as client, open_socket(app, client):
            assert (client.get("/").status_code, dict(client.cookies).get(f"tinyspot-owner-{app.port}")) == (200, None)


@as_root
@pytest.mark.parametrize(("listens", "asked"), [("127.0.0.1",) * 2, ("::1",) * 2, ("127.0.0.1", "::ffff:127.0.0.1")])
def test_a_socket_is_the_owners_or_roots_only_while_it_is_open(listens, asked, monkeypatch):
    def family(host):
        return socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = socket.create_server((listens, 0), family=family(listens))
        os.seteuid(NOBODY)
        client = socket.socket(family(asked))
    except OSError:
        pytest.skip("this machine has no IPv6")
    finally:
        os.seteuid(0)
    with server, client:
        client.connect((asked, server.getsockname()[1]))
        ends = client.getsockname()[:2], server.getsockname()[:2]
        assert peers.kernel_says_own(*ends) is False
        monkeypatch.setattr(os, "geteuid", lambda: NOBODY)
        assert peers.kernel_says_own(*ends) is True
        client.close()
        assert not peers.kernel_says_own(*ends)


def test_where_the_kernel_cannot_tell_the_owners_processes_do_and_else_a_link(monkeypatch, capsys):
    monkeypatch.setattr(peers, "kernel_says_own", lambda *_: None)
    monkeypatch.setattr(reach, "is_shared", lambda: False)
    owner._print_link.cache_clear()

    def get(client, path, **cookies):
        async def ask():
            transport = httpx.ASGITransport(Guard(PlainTextResponse("The app")), client=client)
            async with httpx.AsyncClient(transport=transport, base_url=url, cookies=cookies) as browser:
                return await browser.get(path, follow_redirects=True), dict(browser.cookies)

        return asyncio.run(ask())

    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with socket.create_connection(server.getsockname()) as own:
            end = own.getsockname()
            assert (get(end, "/")[0].text, capsys.readouterr().err) == ("The app", "")
        refused, _ = get(end, "/?token=été")
        link = re.search("http://.*", capsys.readouterr().err)[0]
        assert (refused.status_code, link.partition("=")[2] in refused.text) == (403, False)
        admitted, cookies = get(end, link)
        assert (admitted.text, admitted.url) == ("The app", f"{url}/")
        assert get(end, "/review", **cookies)[0].text == "The app"
        assert get(end, "/review", **dict.fromkeys(cookies, "wrong"))[0].status_code == 403
