"""How quickly the workbench answers in Chromium, at full size and at a tenth of it.

    python -m benchmarks.workbench PICTURES [FOLDER]

Keys: a mosaic of PICTURES of 48 MP with 3,000 boxes. "Drawn" runs from the key's own time stamp until the frame that
shows the verdict has been painted, and "saved" until the server has acknowledged the commit.

Pages: 1,000,000 made-up proposals on 2,000 frames, one judged on each. The time runs from a page's request
until its 40 cards are painted. The crops and features of every box are in the cache, as after detection.
They take minutes to make, and are kept for the next run in FOLDER if one is given.
"""

import json
import statistics
import sys
import tempfile
import uuid
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Page, sync_playwright

from benchmarks.scaling import mosaic
from benchmarks.support.live_app import SCREEN, LiveApp, launch_chromium
from storage.media import Staged
from storage.queries import sources
from storage.queries.boxes import proposals
from storage.schema import CORNERS
from storage.store import Store
from workflows import library
from workflows.footage import ingest, pictures
from workflows.review import actions
from workflows.review.ranking import feature_entries

BOXES_A_FRAME = 500
PRESSES = 40
PAGES = 7

TIME_KEYS = """async () => {
  const { outbox } = await import("/tinyspot/ui/shared/outbox.js");
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  window.times = { drawn: [], saved: [] };
  outbox.addEventListener("change", ({ detail }) => {
    if (!detail) return;
    queueMicrotask(() => painted().then(() => times.drawn.push(performance.now() - window.pressed)));
    outbox.flush().then(() => times.saved.push(performance.now() - window.pressed));
  });
}"""
NOTE_PRESSES = """addEventListener("keydown", (event) => (window.pressed = event.timeStamp), true)"""
TIME_PAGES = """
  window.times = [];
  const send = window.fetch;
  window.fetch = async (address, options) => {
    const asked = performance.now();
    const response = await send(address, options);
    if (!/(next_crops|gallery)$/.test(address)) return response;
    const answer = await response.json();
    const note = () => requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - asked)));
    return { ok: response.ok, json: async () => (note(), answer) };
  };
"""


def scattered(count: int, size_wh: tuple[int, int], rng: np.random.Generator) -> NDArray[np.floating]:
    corners = rng.uniform(0, np.subtract(size_wh, 60), (count, 2))
    return np.hstack([corners, corners + rng.uniform(6, 50, (count, 1)) * (0.45, 1)])


def as_found(xyxy: NDArray[np.floating], scores: NDArray[np.floating]) -> list[dict[str, Any]]:
    return [dict(zip((*CORNERS, "score"), row, strict=True)) for row in np.column_stack([xyxy, scores]).tolist()]


def fill_one_photo(store: Store, folder: Path, size_wh: tuple[int, int], count: int) -> None:
    rng, file = np.random.default_rng(0), store.folder / "large.jpg"
    mosaic(sorted(folder.iterdir()), size_wh).save(file, quality=92)
    with store.media.stage(file) as staged, store.db.write() as db:
        to = ingest.Destination(sources.ensure_collection(db, "Large"), "Large", file.name)
        frame = ingest.keep_photo(store, db, staged, None, to)
        found = as_found(scattered(count, size_wh, rng), rng.uniform(0.3, 1, count))
        proposals.add(db, frame.id, proposals.ensure_run(db, "made-up", "", {}), "none", found)


def fill_many(store: Store, folder: Path, count: int) -> None:
    """The frames share their boxes' places, so that the crops are cut only once."""
    rng, size_wh = np.random.default_rng(0), (2000, 1500)
    xyxy, rgb = scattered(BOXES_A_FRAME, size_wh, rng), np.asarray(mosaic(sorted(folder.iterdir()), size_wh))
    cut = pictures.crop_entries(0, rgb, xyxy.tolist())
    steps = []
    with store.db.write() as db:
        collection, run = sources.ensure_collection(db, "Many"), proposals.ensure_run(db, "made-up", "", {})
        for index in range(count // BOXES_A_FRAME):
            file, taken_at = Staged(folder, uuid.uuid4().hex, 0), datetime(2026, 5, 3) + timedelta(minutes=index)
            source = sources.add_photo(db, file, f"{index}.jpg", "JPEG", size_wh, taken_at, "Many")
            sources.join_collection(db, source, collection, f"{index}.jpg")
            frame = sources.frame_of(db, source).id
            ids = proposals.add(db, frame, run, "none", as_found(xyxy, 0.01 + 0.99 * rng.random(BOXES_A_FRAME) ** 6))
            features = feature_entries(ids, rng.random((len(ids), 89), np.float32).astype(np.float16))
            store.cache.put(frame, {key.replace("/0/", f"/{frame}/"): jpeg for key, jpeg in cut.items()} | features)
            steps.append(actions.Step(kind="confirm" if index % 2 else "reject", frame=frame, box=ids[0]))
    actions.submit(store, [actions.Action(id="made-up-verdicts", reviewer="made-up", steps=steps)])


def time_keys(page: Page, url: str) -> dict[str, float]:
    page.add_init_script(NOTE_PRESSES)
    figures: dict[str, float] = {}
    page.goto(f"{url}/review?frame=1")
    page.wait_for_selector(".stage[data-sharp=true]")
    page.keyboard.press("ArrowRight")
    page.evaluate(TIME_KEYS)
    # C zooms on to the next box. A posture key leaves the view as it is, with every box in it.
    for view, keys in (("zoomed", "cx"), ("whole", "12")):
        if view == "whole":
            page.keyboard.press("f")
            page.wait_for_timeout(3000)
        page.evaluate("times.drawn.length = times.saved.length = 0")
        for press in range(PRESSES):
            page.keyboard.press(keys[press % 2])
            page.wait_for_function(f"times.drawn.length > {press} && times.saved.length > {press}", polling=100)
            page.wait_for_timeout(100)
        figures |= {f"{name}_{view}_ms": statistics.median(each) for name, each in page.evaluate("times").items()}
    return figures


def time_pages(page: Page, url: str) -> dict[str, float]:
    page.add_init_script(TIME_PAGES)
    views = {
        "grid_learned": ("review", "Enter"),
        "grid_by_size": ("review?order=Largest+first", "Enter"),
        "grid_by_time": ("review?order=Oldest+first", "Enter"),
        "gallery": ("gallery?verdict=any", "ArrowRight"),
        "gallery_filtered": ("gallery?in=Many&verdict=unjudged&size_smallest=48&from=2026-05-03", "ArrowRight"),
    }
    figures = {}
    for name, (path, key) in views.items():
        page.goto(f"{url}/{path}")
        page.wait_for_selector(".card")
        page.wait_for_timeout(2500)
        page.evaluate("times.length = 0")
        for turn in range(PAGES):
            page.keyboard.press(key)
            page.wait_for_function(f"times.length > {turn}", polling=100)
            page.wait_for_timeout(400)
        figures[f"{name}_ms"] = statistics.median(page.evaluate("times"))
    # A filter that matches nothing is the worst case, as every box is read.
    for name, query in (("no_posture", "posture=lying"), ("no_date", "from=2030-01-01")):
        figures[f"gallery_{name}_ms"] = statistics.median(
            _first_page(page, f"{url}/gallery?verdict=any&{query}") for _ in range(3)
        )
    return figures


def _first_page(page: Page, address: str) -> float:
    page.goto(address)
    page.wait_for_function("times.length", polling=100)
    return float(page.evaluate("times[0]"))


def main() -> None:
    folder = Path(sys.argv[1])
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        for size, size_wh, boxes, stored in (("full", (8000, 6000), 3000, 10**6), ("tenth", (2530, 1897), 300, 10**5)):
            figures: dict[str, float] = {}
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                one, many = Store(Path(scratch, "one")), Store(Path(*sys.argv[2:] or [scratch], size))
                fill_one_photo(one, folder, size_wh, boxes)
                if not library.collections(many):
                    fill_many(many, folder, stored)
                for store, measure in ((one, time_keys), (many, time_pages)):
                    with LiveApp(store.folder) as app, browser.new_context(viewport=SCREEN) as context:
                        figures |= measure(context.new_page(), app.url)
            print(json.dumps({"size": size} | {name: round(value) for name, value in figures.items()}), flush=True)


if __name__ == "__main__":
    main()
