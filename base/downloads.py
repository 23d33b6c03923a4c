"""The one HTTP client: for weights, public data sets and map tiles. It follows the system's proxy and trust store."""

import hashlib
import os
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from importlib import metadata
from pathlib import Path

import httpx
import truststore

from base.errors import UserError
from base.files import atomic_write

TIMEOUT = httpx.Timeout(60, connect=10)
_CHUNK_BYTES = 1 << 18


class DownloadError(UserError):
    """The message is the cause alone, and never holds a proxy's password."""


def new_client(timeout: httpx.Timeout | float = TIMEOUT) -> httpx.Client:
    """Raises DownloadError."""
    for name in ("ALL_PROXY", "all_proxy"):  # GNOME's spelling, which httpx refuses.
        if os.environ.get(name, "").startswith("socks://"):
            os.environ[name] = os.environ[name].replace("socks", "socks5", 1)
    try:
        # A company's own authority is in the system's store. httpx's list serves a system that has no store.
        trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if listed := httpx.create_ssl_context().get_ca_certs(binary_form=True):
            trust.load_verify_locations(cadata=b"".join(listed))
        named = {"User-Agent": f"tinyspot/{metadata.version('tinyspot')}"}
        return httpx.Client(verify=trust, headers=named, timeout=timeout)
    except OSError as error:
        raise DownloadError(f"the certificates that SSL_CERT_FILE names cannot be read ({error.strerror})") from error
    except (ValueError, httpx.InvalidURL):
        raise DownloadError(
            "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY must be addresses that start with http://, https:// or socks5://,"
            " and NO_PROXY a list of hosts"
        ) from None


@contextmanager
def get(
    client: httpx.Client, url: str, headers: Mapping[str, str] | None = None, *, follow_redirects: bool = False
) -> Iterator[httpx.Response]:
    """Yields a success whose body is not read yet, or the 304 that `headers` allow. Raises DownloadError."""
    try:
        request = client.build_request("GET", url, headers=headers)
        response = client.send(request, stream=True, follow_redirects=follow_redirects)
    except Exception as error:  # httpx lets the errors of its SOCKS library through.
        raise DownloadError(str(error) or type(error).__name__) from error
    with closing(response):
        if not response.is_success and not (headers and response.status_code == httpx.codes.NOT_MODIFIED):
            raise DownloadError(f"refused with HTTP {response.status_code} {response.reason_phrase}")
        try:
            yield response
        except httpx.HTTPError as error:
            raise DownloadError(f"cut short ({str(error) or type(error).__name__})") from error


def download(
    url: str,
    target: Path,
    limit: int,
    report: Callable[[int, int], None],
    sha256: str | None = None,
    client: httpx.Client | None = None,
) -> None:
    """`target` appears only once it is whole, within `limit` bytes, and has the hash if one is given.

    `report` gets the bytes done, and the total as far as it is known. Raises DownloadError, or OSError for the disk.
    A `client` that is given stays open, so that many small files share its connections.
    """
    digest, done = hashlib.sha256(), 0
    with (
        nullcontext(client) if client else new_client() as used,
        atomic_write(target) as partial,
        get(used, url, follow_redirects=True) as response,
        partial.open("wb") as file,
    ):
        stated = int(response.headers.get("content-length", 0))
        for chunk in response.iter_bytes(_CHUNK_BYTES):
            if max(stated, done := done + len(chunk)) > limit:
                raise DownloadError(f"larger than the limit of {max(limit, 0):,} bytes")
            digest.update(chunk)
            file.write(chunk)
            report(done, max(stated, done))
        if sha256 and digest.hexdigest() != sha256:
            raise DownloadError(f"the SHA-256 checksum of its {done:,} bytes is wrong")
