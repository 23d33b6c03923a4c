"""A warm start: to the first page in Chromium, to the first photo's boxes, and through `--help`. Medians of three.

python -m benchmarks.start PHOTO
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.support.live_app import SCREEN, LiveApp, launch_chromium


def command(*arguments: str) -> float:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as data:
        began, environment = time.perf_counter(), os.environ | {"TINYSPOT_DATA": data}
        subprocess.run([sys.executable, "-m", "tinyspot", *arguments], env=environment, check=True, capture_output=True)
        return time.perf_counter() - began


def first_page(page: Page, app: LiveApp) -> tuple[float, float]:
    """Until the server answers, and until the page can be used. The browser has been here before."""
    began = time.perf_counter()
    with app:
        answered = time.perf_counter()
        page.goto(app.url)
        page.get_by_role("button", name="Try a sample picture").wait_for()
        drawn = time.perf_counter()
    page.goto("about:blank")
    time.sleep(1)  # The worker follows the server out.
    return answered - began, drawn - began


def warm(measure: Callable[[], float]) -> float:
    return statistics.median([measure() for _ in range(4)][1:])


def main() -> None:
    print(f"--help: {warm(lambda: command('--help')):.2f} s")
    print(f"detect, one photo, from start to exit: {warm(lambda: command('detect', sys.argv[1])):.2f} s")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as data, sync_playwright() as playwright:
        page, app = launch_chromium(playwright).new_page(viewport=SCREEN), LiveApp(Path(data))
        answered, drawn = map(statistics.median, zip(*[first_page(page, app) for _ in range(4)][1:], strict=True))
    print(f"serve: answers after {answered:.2f} s, and the first page is drawn after {drawn:.2f} s")


if __name__ == "__main__":
    main()
