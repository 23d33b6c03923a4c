"""What a 3 GB video adds to the server's memory when Chromium uploads it, beside a tenth of the size.

    python -m benchmarks.upload

The video is real: noise as MJPEG, of which the first second is analysed. The figure is the web process's peak
resident memory from the start of the upload until the job is done, less what it held before.
"""

import json
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.support.live_app import SCREEN, LiveApp, launch_chromium
from detector import crops
from storage.store import Store
from workflows.detection import jobs


def write_video(path: Path, size: int) -> None:
    jpeg = crops.jpeg(np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mjpeg", 25, width=1920, height=1080, pix_fmt="yuvj444p")
        for index in range(size // len(jpeg) + 1):
            packet = av.Packet(jpeg)
            packet.stream, packet.time_base, packet.pts, packet.dts = stream, Fraction(1, 25), index, index
            packet.is_keyframe = True
            container.mux(packet)


def added_mb(size: int, scratch: Path) -> int:
    write_video(scratch / "large.mkv", size)
    store = Store(scratch / "data")
    with LiveApp(store.folder) as app, sync_playwright() as playwright, launch_chromium(playwright) as browser:
        page = browser.new_page(viewport=SCREEN)
        page.goto(app.url)
        page.get_by_label("To", exact=True).fill("1")
        page.keyboard.press("Enter")
        page.wait_for_timeout(3000)
        server = psutil.Process(app.process.pid)
        before = peak = server.memory_info().rss
        page.locator("input[type=file][multiple]:not([accept])").set_input_files(scratch / "large.mkv")
        while not (done := [job for job in jobs.recent(store, 1) if not job.waiting]):
            peak = max(peak, server.memory_info().rss)
            time.sleep(0.05)
    if not done[0].new:
        raise SystemExit(f"The video was not analysed: {done[0]}")
    return round((peak - before) / 1e6)


def main() -> None:
    figures = {}
    for size in (3 * 10**9, 3 * 10**8):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            figures[f"added_mb_for_{size // 10**6}_mb"] = added_mb(size, Path(scratch))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
