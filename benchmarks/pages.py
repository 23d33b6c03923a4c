"""Each page's time to its main content in Chromium, and each reporting command's time, at a size and at ten times it.

    python -m benchmarks.pages [--folder FOLDER] [--only PART] [STORE...]

A page is opened from another, as by the menu, and just after a verdict, so that nothing it has cached still holds.
Its first opening loads code and cuts crops, and is given apart. The stores take minutes to make. FOLDER keeps them.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.support import large_stores
from benchmarks.support.live_app import SCREEN, LiveApp, launch_chromium
from storage.queries.boxes import browse
from storage.queries.filters import Filter
from storage.store import Store
from workflows import library
from workflows.review import actions

STORES = ("2000-photos", "20000-photos", "24-hours", "168-hours")
PATIENCE_S = 180  # A page that takes longer is given as "inf".
# By address, what shows that a page has its content.
PAGES = {
    "review": ".card",
    "gallery": "[data-testid=items] > *",
    "gallery?verdict=any": ".card",
    "gallery?show=Photos&verdict=any": "a.card",
    "gallery?upper=red&verdict=any": "[data-testid=items] > *",
    "overview": "text=People still missed",
    "export": "text=to export",
    "train": "text=The model to beat",
    "compare": "text=Score on",
    "audit": "text=Audit labels",
    "add": "[class*=st-key-job-]",
}
PAGES_OF = {"photos": {"map": "[data-testid=scale]:has-text('m')"}, "hours": {"events": "[data-testid=events] tr"}}
BETWEEN = "import", "[data-testid=stTabs]"
GO_TO = "path => (history.pushState({}, '', path), dispatchEvent(new PopStateEvent('popstate')))"
EXPORTS = {"photos": ("csv", "coco", "geojson", "report"), "hours": ("csv", "events")}


def judge_one(store: Store) -> None:
    with store.db.read() as db:
        (box,) = browse.boxes_by_id(db, browse.box_ids(db, Filter(verdict="waiting", leads=True), "confidence", 1))
    steps = [actions.Step(kind="reject", frame=box.frame_id, box=box.id)]
    actions.submit(store, [actions.Action(id=uuid.uuid4().hex, reviewer="ann", steps=steps)])


def seconds_to_show(page: Page, path: str, content: str) -> float:
    began = time.perf_counter()
    page.evaluate(GO_TO, f"/{path}")
    # Playwright's own waiting looks only twice a second.
    while not page.locator(content).count():
        if time.perf_counter() - began > PATIENCE_S:
            return float("inf")
        time.sleep(0.03)
    return time.perf_counter() - began


def pages(store: Store, kind: str) -> None:
    with LiveApp(store.folder) as app, sync_playwright() as playwright, launch_chromium(playwright) as browser:
        page, server = browser.new_page(viewport=SCREEN), psutil.Process(app.process.pid)
        page.goto(f"{app.url}/{BETWEEN[0]}")
        page.wait_for_selector(BETWEEN[1], timeout=PATIENCE_S * 1000)

        def opened(path: str, content: str) -> tuple[float, float]:
            judge_one(store)
            before = sum(server.cpu_times()[:2])
            figures = seconds_to_show(page, path, content), sum(server.cpu_times()[:2]) - before
            seconds_to_show(page, *BETWEEN)
            while page.locator(content).count() or server.cpu_percent(0.2) > 10:
                pass
            return figures

        for path, content in (PAGES_OF[kind] | PAGES).items():
            (first_s, _), (shown_s, used_s) = opened(path, content), opened(path, content)
            print(f"  /{path:24}{shown_s:6.2f} s, {used_s:5.2f} of the server's; at first {first_s:.2f} s", flush=True)


def commands(store: Store, kind: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        asked = {f"export {name}": ["export", f"{out}/{name}", "--format", name] for name in EXPORTS[kind]}
        asked["export csv"].append("--one-per-track")
        for title, arguments in (asked | {"check": ["check"], "backup": ["backup", f"{out}/backup.zip"]}).items():
            began, before = time.perf_counter(), sum(os.times()[2:4])
            environment = os.environ | {"TINYSPOT_DATA": str(store.folder)}
            subprocess.run(
                [sys.executable, "-m", "tinyspot", *arguments], env=environment, check=True, stdout=subprocess.DEVNULL
            )
            took_s, used_s = time.perf_counter() - began, sum(os.times()[2:4]) - before
            print(f"  {title:25}{took_s:6.2f} s, {used_s:5.2f} of a core", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (pages, commands)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", nargs="*", default=STORES, metavar="STORE", help=f"by default {', '.join(STORES)}")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name in options.stores:
            (count, kind), store = name.split("-"), Store(Path(options.folder or scratch, name))
            if not library.collections(store):
                {"photos": large_stores.fill_photos, "hours": large_stores.fill_camera}[kind](store, int(count))
            print(name, flush=True)
            for part in [parts[options.only]] if options.only else parts.values():
                part(store, kind)


if __name__ == "__main__":
    main()
