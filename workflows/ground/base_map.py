"""Map tiles. Asking for one tells its server where the footage was taken, so only the user's choice leads here."""

import os
from functools import cache

import httpx
from cachetools.func import lru_cache

from base.errors import BadRequest

OPENSTREETMAP = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
MAX_ZOOM = 19


def _address() -> str:
    return os.environ.get("TINYSPOT_MAP_TILES") or OPENSTREETMAP


def host() -> str:
    return httpx.URL(_address()).host


def credit() -> str:
    return "© OpenStreetMap contributors" if _address() == OPENSTREETMAP else f"Map: {host()}"


@cache
def _client() -> httpx.Client:
    return httpx.Client(headers={"User-Agent": "tinyspot"}, timeout=10)


def tile(zoom: int, column: int, row: int) -> bytes:
    """The server fetches it, because the browser is allowed to load nothing from outside."""
    if zoom > MAX_ZOOM or max(column, row) >= 2**zoom:
        raise BadRequest("There is no such tile.")
    try:
        return _fetch(_address().replace("{z}", str(zoom)).replace("{x}", str(column)).replace("{y}", str(row)))
    except httpx.HTTPError as error:
        raise BadRequest(f"The base map cannot be loaded from {host()}.") from error


@lru_cache(1000)
def _fetch(address: str) -> bytes:
    return _client().get(address).raise_for_status().content
