"""FFmpeg cannot check a fingerprint. So it talks to a port on loopback, and the TLS connections are made here."""

import re
import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from storage.errors import StorageError
from workflows.live.feeds.certificates import CONNECT_S, Certificates, Untrusted

PORTS = {"https": 443, "rtsps": 322}
REDIRECTED = "the camera redirects to another address, so give that one"
_REDIRECT = re.compile(rb"(HTTP|RTSP)/\d\.\d 3\d\d")


def endpoint(address: str) -> tuple[str, int] | None:
    """The host and port, if the address is one for TLS."""
    parts = urlsplit(address)
    return (str(parts.hostname), parts.port or PORTS[parts.scheme]) if parts.scheme in PORTS else None


class Tunnel(socketserver.ThreadingTCPServer):
    """Open `address` with `options`. `trouble` says why the camera was last hung up on, or could not be reached."""

    daemon_threads = True

    def __init__(self, address: str, camera: tuple[str, int], certificates: Certificates) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self._camera, self._certificates = camera, certificates
        parts = urlsplit(address)
        login, at, host = parts.netloc.rpartition("@")
        own = f"{login}{at}127.0.0.1:{self.server_address[1]}"
        self.address = parts._replace(scheme=parts.scheme.removesuffix("s"), netloc=own).geturl()
        self.options = {"headers": f"Host: {host}\r\n"}
        self.trouble: str | None = None
        threading.Thread(target=self.serve_forever, args=[0.1], name="camera tunnel", daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        try:
            camera = self._certificates.connect(*self._camera)
        except (Untrusted, StorageError) as error:
            self.trouble = str(error).rstrip(".")
        except ssl.SSLError:
            self.trouble = "the camera does not speak TLS 1.2 or later on that port"
        except (OSError, UnicodeError) as error:
            self.trouble = getattr(error, "strerror", None) or "the camera does not answer"
        else:
            with camera, suppress(OSError):
                self._relay(request, camera)

    def _relay(self, reader: socket.socket, camera: ssl.SSLSocket) -> None:
        while True:
            ready = [camera] if camera.pending() else select.select([reader, camera], [], [])[0]
            if reader in ready:
                if not (request := reader.recv(2**16)):
                    return
                camera.settimeout(CONNECT_S)
                camera.sendall(request)
            if camera in ready:
                camera.setblocking(False)  # What came may be TLS's own, with nothing to read.
                with suppress(ssl.SSLWantReadError):
                    if not (answer := camera.recv(2**16)):
                        return
                    if _REDIRECT.match(answer):  # FFmpeg would follow it, out of the tunnel.
                        self.trouble = REDIRECTED
                        return
                    reader.sendall(answer)
