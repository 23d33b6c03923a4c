"""Whose socket is at the other end of a connection on loopback."""

import os
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from itertools import chain

import psutil

Address = tuple[str, int]

# From Linux's netlink.h, sock_diag.h and inet_diag.h.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _TCP_LISTEN = 4, 20, 1, 10
_HEADER = struct.Struct("=IHH8x")
_STATE_UID_INODE = struct.Struct("=xB62xII")
_ANY = b"\xff" * 4

_last_found: list[psutil.Process] = []


def _ip(host: str) -> IPv4Address | IPv6Address:
    address = ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address


def kernel_says_own(client: Address, server: Address) -> bool | None:
    """Whether the client's socket is this user's or root's, by one look-up in Linux's table. None if it has none."""
    if sys.platform != "linux":
        return None
    source, target = _ip(client[0]), _ip(server[0])
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    ends = struct.pack("!HH16s16s4x", client[1], server[1], source.packed, target.packed)
    query = struct.pack("=BBxx", family, socket.IPPROTO_TCP) + _ANY + ends + _ANY * 2
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(_HEADER.pack(_HEADER.size + len(query), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST) + query)
            answer = kernel.recv(4096, socket.MSG_DONTWAIT)
    except OSError:
        return None
    if _HEADER.unpack_from(answer)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    state, uid, inode = _STATE_UID_INODE.unpack_from(answer, _HEADER.size)
    # A socket that its program has closed reads as root's, and a listener on the port stands in for one that is gone.
    return bool(inode) and state != _TCP_LISTEN and uid in (0, os.geteuid())


def held_by_own_process(client: Address, server: Address) -> bool:
    """For other systems. False proves nothing, since a process may hide its sockets.

    The process is remembered and the answer is not: another user may get the same port next.
    """
    wanted = [(_ip(host), port) for host, port in (client, server)]
    # By now, the number of one that has ended may be another user's.
    for process in chain(filter(psutil.Process.is_running, list(_last_found)), _own_processes()):
        with suppress(psutil.Error, OSError):
            for link in process.net_connections("tcp"):
                if link.raddr and [(_ip(end.ip), end.port) for end in (link.laddr, link.raddr)] == wanted:
                    _last_found[:] = [process]
                    return True
    return False


def _own_processes() -> Iterator[psutil.Process]:
    owners = psutil.Process().username(), "root"
    yield from (process for process in psutil.process_iter(["username"]) if process.info["username"] in owners)
