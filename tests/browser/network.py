"""See what the app's processes and the browser contact."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from tests.support.team import HOST

# Chromium can find the proxy's name, and no other.
NAMES = f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
# WebRTC's calls to outside servers are no requests, and no page policy covers them.
NOTE_ICE_SERVERS = """
RTCPeerConnection = class extends RTCPeerConnection {
  constructor(settings) {
    super(settings);
    if (settings?.iceServers?.length) console.log("ICE servers", JSON.stringify(settings));
  }
};
"""


class Watch:
    """Python's audit events show these, so a library's native code is not seen."""

    def __init__(self, log):
        self._log = log
        own = [link.address.split("%")[0] for links in psutil.net_if_addrs().values() for link in links]
        path = os.pathsep.join(filter(None, [str(Path(__file__).parent / "watch"), os.environ.get("PYTHONPATH")]))
        self.settings = {"PYTHONPATH": path, "WATCH_LOG": str(log), "WATCH_OWN": " ".join(own)}
        self.expected = set()

    def logged(self, kind):
        """The command line of each process that was "started", or each host and port that was "reached"."""
        lines = [line.split(" ", 1) for line in self._log.read_text().splitlines()]
        return {rest for first, rest in lines if first == kind}


def strays(page):
    """A list that gets whatever a page asks of another host than its own, be it stopped by our policy or not."""
    found = []

    def note(asked):
        shown = urlsplit(page.url)
        if shown.scheme not in ("about", "chrome-error") and urlsplit(asked.url).netloc not in ("", shown.netloc):
            found.append(asked.url)

    page.on("request", note)
    page.on("websocket", note)
    page.add_init_script(NOTE_ICE_SERVERS)
    page.on("console", lambda line: re.search("Content Security Policy|ICE servers", line.text) and found.append(line))
    return found
