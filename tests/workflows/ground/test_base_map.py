import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.fixtures import seed
from workflows import library
from workflows.ground import base_map

TILE = b"\x89PNG\r\ntile"
DATE = "Wed, 01 Jan {} 00:00:00 GMT"


class Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.headers["User-Agent"].startswith("tinyspot/")
        self.server.answered.append(status := 304 if self.headers["If-None-Match"] == '"1"' else 200)
        self.send_response(status)
        for header in self.server.headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(TILE * (status == 200))


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        server.answered, server.headers = [], {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("TINYSPOT_MAP_TILES", f"http://127.0.0.1:{server.server_port}/{{z}}/{{x}}/{{y}}.png")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        base_map._client.cache_clear()
        yield server
        server.shutdown()


def test_a_tile_is_kept_as_its_headers_say(store, server):
    cases = [
        ({}, [200]),
        ({"Cache-Control": "public, max-age=600", "Expires": DATE.format(2020)}, [200]),
        ({"Expires": DATE.format(2200)}, [200]),
        ({"Expires": DATE.format(2020)}, [200, 200, 200]),
        ({"Expires": "0", "ETag": '"1"'}, [200, 304, 304]),
        ({"Cache-Control": "max-age=600", "Age": "700", "ETag": '"1"'}, [200, 304, 304]),
        ({"Cache-Control": "no-cache", "ETag": '"1"'}, [200, 304, 304]),
        ({"Cache-Control": "no-store", "ETag": '"1"'}, [200, 200, 200]),
    ]
    for column, (server.headers, expected) in enumerate(cases):
        server.answered = []
        assert [base_map.tile(store, 5, column, 0) for _ in range(3)] == [TILE] * 3
        assert server.answered == expected, server.headers
    assert len(list((store.folder / "cache" / "map-tiles").iterdir())) == len(cases) - 1


def test_tiles_expire_are_capped_and_go_with_deleted_footage(store, server, monkeypatch):
    monkeypatch.setattr(base_map, "MAX_CACHED_TILES", 2)
    server.headers = {"Cache-Control": "max-age=600", "ETag": '"1"'}
    base_map.tile(store, 5, 0, 0)
    os.utime(next(store.map_tiles.iterdir()), (0, 0))
    for column in (0, 0, 1, 2):
        base_map.tile(store, 5, column, 0)
    assert (server.answered, len(list(store.map_tiles.iterdir()))) == ([200, 304, 200, 200], 2)
    library.delete(store, seed(store, []).collection, None)
    assert not store.map_tiles.exists()
