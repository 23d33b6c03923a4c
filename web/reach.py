"""Where this server can be reached, and which requests it will consider at all."""

from fnmatch import fnmatchcase
from functools import cache
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.types import Scope

from workflows.accounts import access
from workflows.accounts.access import beyond_loopback

PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")
ONLY_HERE = (
    "tinyspot answers only its own machine, at localhost or 127.0.0.1. To serve others, or through a proxy,"
    " add an account with `tinyspot user add`, and start it with --host or --allow-host."
)
OTHER_HOST = "tinyspot was not started for this host name. Name it with --allow-host."
OTHER_SITE = "Requests from other sites are refused. A proxy must pass the Host header on unchanged."


def _allowed_hosts() -> list[str]:
    return [name.strip().lower() for name in st.get_option("server.allowedHosts")]


def configured() -> list[str]:
    """The address and the host names in Streamlit's settings. Another server ignores the address."""
    address = st.get_option("server.address")
    return _allowed_hosts() if address is None else [address, *_allowed_hosts()]


@cache
def is_shared() -> bool:
    """Not before the first request, since a server may bind its socket after the app has started."""
    if beyond_loopback([*configured(), *access.listening_addresses()]):
        access.shared.set()
    return access.shared.is_set()


def _is_forwarded(scope: Scope, headers: Headers) -> bool:
    # A bare nginx adds no header, but speaks HTTP/1.0, which no browser does.
    return scope.get("http_version") == "1.0" or any(name.startswith(PROXY_HEADERS) for name in headers)


def objection(scope: Scope) -> str | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    try:
        name, origin = urlsplit(f"//{host}").hostname or "", urlsplit(headers.get("origin", f"//{host}")).netloc
    except ValueError:
        return "The Host or Origin header is malformed."
    if is_shared():
        if not any(fnmatchcase(name, allowed) for allowed in _allowed_hosts() or ["*"]):
            return OTHER_HOST
    # A site can point its own name at 127.0.0.1, but cannot change the Host that the browser sends.
    elif beyond_loopback([name, (scope.get("client") or [""])[0]]) or _is_forwarded(scope, headers):
        return ONLY_HERE
    following_link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    if origin != host or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not following_link):
        return OTHER_SITE
    return None
