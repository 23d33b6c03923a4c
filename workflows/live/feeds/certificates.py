"""Connect to a camera by TLS, only if it is the camera that it was before."""

import hashlib
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

from base.errors import BadRequest, UserError
from storage.store import Store

CONNECT_S = 10


class Untrusted(UserError):
    """The camera's certificate is not one to rely on."""


class Certificates:
    """The last accepted certificate's SHA-256 for each host and port. `tell` hears when a first one is trusted."""

    def __init__(self, store: Store, tell: Callable[[str], None] = lambda line: None) -> None:
        self._store, self._tell = store, tell

    def trust(self, host: str, port: int, typed: str) -> None:
        if not re.fullmatch("[0-9a-f]{64}", fingerprint := typed.strip().replace(":", "").lower()):
            raise BadRequest("A fingerprint is the certificate's SHA-256: 64 hexadecimal digits.")
        self._store.set_setting(_setting(host, port), fingerprint)

    def connect(self, host: str, port: int) -> ssl.SSLSocket:
        """Nothing has been sent on it yet. Raises Untrusted, or OSError."""
        vouched = False
        with suppress(ssl.SSLError):
            camera, vouched = _handshake(host, port, ssl.create_default_context()), True
        if not vouched:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            context.set_ciphers("DEFAULT")  # Many cameras have none of Python's shorter list.
            camera = _handshake(host, port, context)
        try:
            self._check(host, port, hashlib.sha256(camera.getpeercert(binary_form=True) or b"").hexdigest(), vouched)
        except BaseException:
            camera.close()
            raise
        return camera

    def _check(self, host: str, port: int, fingerprint: str, vouched: bool) -> None:
        """One that an authority vouches for is kept too, so that no self-signed one can pass as the first."""
        known = self._store.setting(_setting(host, port), "")
        if known == fingerprint:
            return
        if known and not vouched:
            raise Untrusted(
                "the camera's certificate has changed, so the password was not sent. If you replaced or reset the"
                f" camera, start tinyspot watch again with --trust {fingerprint}"
            )
        self.trust(host, port, fingerprint)
        if not vouched:
            self._tell(
                f"No authority vouches for the camera's certificate. From now on only it is accepted: {fingerprint}"
            )


def _setting(host: str, port: int) -> str:
    return f"certificate {host}:{port}"


def _handshake(host: str, port: int, context: ssl.SSLContext) -> ssl.SSLSocket:
    with socket.create_connection((host, port), CONNECT_S) as plain:
        return context.wrap_socket(plain, server_hostname=host)
