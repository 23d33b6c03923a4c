"""Downloads through proxies on loopback. tests/models/test_weights.py has the bad answers."""

import os
import socket
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata

import pytest
from truststore import _openssl

from base.downloads import DownloadError, download
from tests.support.cameras import Certificate

CONTENT = b"weights"


class Answering(BaseHTTPRequestHandler):
    """Each proxy answers in the publisher's place, as one that inspects traffic does."""

    def do_GET(self):
        self.server.heard.append(self.headers["User-Agent"])
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT)

    def log_message(self, *_):
        pass


class Socks(Answering):
    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        self.server.heard.append(int.from_bytes(self.rfile.read(10)[-2:]))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()


class Company(Answering):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        try:
            secured = self.server.certificate.context.wrap_socket(self.request, server_side=True)
        except OSError:
            return
        with secured:
            Answering(secured, self.client_address, self.server)


class NotSocks(Answering):
    def handle(self):
        self.request.recv(100)
        self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")


@contextmanager
def proxy(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.heard = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def port(monkeypatch):
    """The publisher's, which is closed: only a proxy gets the file."""
    for name in [name for name in os.environ if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_")]:
        monkeypatch.delenv(name)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield closed.getsockname()[1]


def fetched(url, folder):
    download(url, folder / "a.pt", 100, lambda done, total: None)
    return (folder / "a.pt").read_bytes()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy(port, scheme, tmp_path, monkeypatch):
    with proxy(Socks) as server:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{server.server_port}")
        assert fetched(f"http://127.0.0.1:{port}/a.pt", tmp_path) == CONTENT
    assert server.heard == [port, f"tinyspot/{metadata.version('tinyspot')}"]


@pytest.mark.parametrize("trusted_in", ["the system's store", "SSL_CERT_FILE"])
def test_a_company_proxy_with_its_own_authority(port, trusted_in, tmp_path, monkeypatch):
    with proxy(Company) as server:
        server.certificate, url = Certificate(tmp_path / "company"), f"https://127.0.0.1:{port}/a.pt"
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{server.server_port}")
        with pytest.raises(DownloadError, match="certificate verify failed"):
            fetched(url, tmp_path)
        if trusted_in == "SSL_CERT_FILE":
            monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate.file))
        else:
            nowhere = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
            monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: nowhere)
            monkeypatch.setattr(_openssl, "_CA_FILE_CANDIDATES", [str(server.certificate.file)])
        assert fetched(url, tmp_path) == CONTENT


@pytest.mark.parametrize(("scheme", "cause"), [("socks4", "ALL_PROXY must be"), ("socks5", "Malformed reply")])
def test_a_wrong_proxy_is_explained_without_its_password(port, scheme, cause, tmp_path, monkeypatch):
    with proxy(NotSocks) as server:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://ann:s3cret@127.0.0.1:{server.server_port}")
        with pytest.raises(DownloadError, match=cause) as raised:
            fetched(f"http://127.0.0.1:{port}/a.pt", tmp_path)
    assert "s3cret" not in str(raised.value) and not list(tmp_path.iterdir())
