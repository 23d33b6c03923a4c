"""The real app in a process of its own, and Chromium to drive it. The browser tests use these too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import httpx
from playwright.sync_api import Browser, Playwright, ViewportSize

SCREEN = ViewportSize(width=1366, height=768)
SERVE = (sys.executable, "-m", "tinyspot", "serve")
START_WAIT_S = 90


def chromium_path() -> str | None:
    return os.environ.get("TINYSPOT_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")


def launch_chromium(playwright: Playwright, *flags: str) -> Browser:
    return playwright.chromium.launch(executable_path=chromium_path(), args=["--disable-quic", *flags])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class LiveApp:
    """`command` is followed by the port number."""

    def __init__(
        self,
        data: Path,
        environment: Mapping[str, str] | None = None,
        command: Sequence[str] = (*SERVE, "--port"),
        folder: Path | None = None,
    ) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command, self._folder = [*command, str(self.port)], folder
        own = {"TINYSPOT_DATA": str(data), "STREAMLIT_SERVER_HEADLESS": "true"}
        self._environment = {**os.environ, **own, **(environment or {})}

    def start(self) -> None:
        self.process = subprocess.Popen(self._command, env=self._environment, cwd=self._folder, stdout=2)
        deadline = time.monotonic() + START_WAIT_S
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                httpx.get(self.url, trust_env=False, verify=False)  # Loading certificates at each try is slow.
            except httpx.TransportError:
                time.sleep(0.1)
            else:
                return
        self.kill()
        raise RuntimeError("The app did not start.")

    def kill(self) -> None:
        """Without warning, as a crash would."""
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> "LiveApp":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
