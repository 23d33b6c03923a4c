"""Map tiles. Asking for one tells its server where the footage was taken, so only the user's choice leads here.

For the same reason they are cached in the private data folder, and not beside the weights.
"""

import hashlib
import json
import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path

import httpx

from base import downloads
from base.errors import BadRequest
from base.files import atomic_write
from storage.store import Store

OPENSTREETMAP = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
MAX_ZOOM = 19
MAX_CACHED_TILES = 5000
UNSTATED_LIFE_S = 7 * 24 * 3600  # As OpenStreetMap's usage policy asks.
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_CACHE_HEADERS = ("cache-control", "expires", "age", *_VALIDATORS)


def _address() -> str:
    return os.environ.get("TINYSPOT_MAP_TILES") or OPENSTREETMAP


def host() -> str:
    return httpx.URL(_address()).host


def credit() -> str:
    return "© OpenStreetMap contributors" if _address() == OPENSTREETMAP else f"Map: {host()}"


@cache
def _client() -> httpx.Client:
    return downloads.new_client(timeout=10)


def tile(store: Store, zoom: int, column: int, row: int) -> bytes:
    """The server fetches it, because the browser is allowed to load nothing from outside."""
    if zoom > MAX_ZOOM or max(column, row) >= 2**zoom:
        raise BadRequest("There is no such tile.")
    url = _address().replace("{z}", str(zoom)).replace("{x}", str(column)).replace("{y}", str(row))
    file = store.map_tiles / hashlib.sha256(url.encode()).hexdigest()
    headers, content = {}, b""
    with suppress(OSError, ValueError):
        first_line, _, rest = file.read_bytes().partition(b"\n")
        headers, content = json.loads(first_line), rest
        if time.time() < _fresh_until(headers, file.stat().st_mtime):
            return content
    conditions = {asked: headers[name] for name, asked in _VALIDATORS.items() if name in headers}
    try:
        with downloads.get(_client(), url, conditions) as response:
            if response.is_success:
                headers, content = {}, response.read()
    except downloads.DownloadError as error:
        raise BadRequest(f"The base map cannot be loaded from {host()}.") from error
    headers.pop("age", None)
    with suppress(OSError):  # The map works on a full disk.
        _keep(
            file,
            headers | {name: response.headers[name] for name in _CACHE_HEADERS if name in response.headers},
            content,
        )
    return content


def _fresh_until(headers: dict[str, str], received: float) -> float:
    """Raises ValueError for a header that makes no sense, which counts as expired."""
    control = headers.get("cache-control", "").lower()
    if "no-cache" in control:
        return 0
    if stated := re.search(r"\bmax-age=(\d+)", control):
        return received + int(stated[1]) - int(headers.get("age", 0))
    return parsedate_to_datetime(headers["expires"]).timestamp() if "expires" in headers else received + UNSTATED_LIFE_S


def _keep(file: Path, headers: dict[str, str], content: bytes) -> None:
    if "no-store" in headers.get("cache-control", "").lower():
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(file, concurrent=True) as partial:
        partial.write_bytes(json.dumps(headers).encode() + b"\n" + content)
    if len(kept := list(file.parent.iterdir())) > MAX_CACHED_TILES:
        for oldest in sorted(kept, key=os.path.getmtime)[: len(kept) - MAX_CACHED_TILES]:
            oldest.unlink()
