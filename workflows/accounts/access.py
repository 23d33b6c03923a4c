"""Whether this process serves only its own machine. If it does not, it is shared, and needs accounts."""

import threading
from collections.abc import Iterable
from ipaddress import ip_address

import psutil

from base.errors import BadRequest
from storage.store import Store
from workflows import accounts

NO_ACCOUNTS = "There are no accounts yet. Add one on the server: tinyspot user add NAME --admin"

# Set by the web process, and never cleared.
shared = threading.Event()


def is_loopback(host: str | None) -> bool:
    try:
        address = ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def listening_addresses() -> set[str]:
    """As the system sees them, whichever server this is and however it was told."""
    links = psutil.Process().net_connections("tcp")
    return {link.laddr.ip for link in links if link.status == psutil.CONN_LISTEN}


def beyond_loopback(hosts: Iterable[str]) -> list[str]:
    return [host for host in hosts if not is_loopback(host)]


def require_accounts(store: Store, hosts: Iterable[str]) -> None:
    """`hosts` are the addresses to listen on, and the names to answer to."""
    if (others := beyond_loopback(hosts)) and not accounts.listed(store):
        raise BadRequest(f"Refusing to serve {others[0] or 'every address'} without sign-in. {NO_ACCOUNTS}")
