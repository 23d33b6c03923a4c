"""Which addresses the webcam's UDP sockets open on. Left alone, aioice takes all but loopback, and has no setting."""

import sys

import aioice.ice

from workflows.accounts import access

_every_address = aioice.ice.get_host_addresses


def confine(user_agent: str) -> None:
    """To the app's own address, where the browser that is about to connect can reach that."""
    listening = access.listening_addresses()
    if access.shared.is_set():
        # Behind a proxy the app is on loopback, but the picture comes straight from another machine.
        own = [] if listening & {"0.0.0.0", "::"} else access.beyond_loopback(listening)
    else:
        # Browsers send from a network interface. Only this one, on this system, is known to get to loopback from there.
        own = ["127.0.0.1"] if sys.platform == "linux" and "Linux" in user_agent and "Chrome/" in user_agent else []
    aioice.ice.get_host_addresses = (lambda use_ipv4, use_ipv6: own) if own else _every_address
