"""Loaded by every Python process that has this folder on its path, to log its contacts and stop those with the outside.

Datagrams to this machine's own addresses pass unlogged: they are the webcam's answers to the browser.
"""

import os
import sys

SENDS = {"socket.connect", "socket.sendto", "socket.sendmsg"}
LOOK_UPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
LOG, OWN = os.environ["WATCH_LOG"], os.environ["WATCH_OWN"].split()


def note(*words):
    with open(LOG, "a") as log:  # noqa: PTH123
        print(*words, file=log)


def hook(event, arguments):
    if event in LOOK_UPS:
        host, port = arguments[0], ""
    elif event in SENDS and isinstance(arguments[1], tuple):
        host, port = arguments[1][:2]
    else:
        return
    if event == "socket.connect" or host not in OWN:
        note("reached", f"{host}:{port}")
    if host not in OWN:
        raise OSError(f"The test keeps {host} out of reach.")


note("started", " ".join(sys.orig_argv).replace("\n", " "))
sys.addaudithook(hook)
