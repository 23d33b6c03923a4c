"""How far apart one feature lands from two photos of a survey, and how fast the map is.

`python -m benchmarks.ground ../shared/files/drone/survey` takes a folder of photos with a `tie_points.json`, which is
only for measuring. It tries the tags as they are, and then made wrong. `--photos 20000` times a made-up flight's map.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright
from pydantic_core import to_json

from benchmarks.support.live_app import SCREEN, LiveApp, launch_chromium
from detector.boxes import Floats
from detector.finder import Finder
from detector.ground.camera import Camera, Overlap
from detector.ground.photo_camera import read_camera
from detector.ground.projection import locate
from detector.photos import read_photo
from models.catalogue import DEFAULT_MODEL
from models.opencv import cv2
from models.weights import fetch
from storage import schema
from storage.queries import placements, sources
from storage.queries.boxes import proposals
from storage.queries.filters import Filter
from storage.queries.placements import Work
from storage.schema.ground import placements as placements_table
from storage.store import Store
from workflows.footage import ingest, pictures
from workflows.ground import map_export, placing, stored_positions, upkeep, view

PEOPLE = 5004
# Model-labelled: three people side by side.
CYCLISTS = {
    "DJI_0026.JPG": [(1590, 788, 1628, 808), (1588, 806, 1630, 826), (1588, 824, 1628, 846)],
    "DJI_0027.JPG": [(1562, 388, 1600, 404), (1560, 400, 1600, 420), (1558, 420, 1596, 440)],
}
# Each takes a photo's number and its camera, and gives the tags to change.
FAULTS: dict[str, Callable[[int, Any], dict[str, Any]]] = {
    "as recorded": lambda n, camera: {},
    "every heading at random": lambda n, camera: {"yaw_deg": n * 137.5 % 360},
    "no heading or height": lambda n, camera: {"yaw_deg": None, "height_m": None},
    "every height 60% too much": lambda n, camera: {"height_m": camera.height_m * 1.6},
    "one leg 30 m too high": lambda n, camera: {"height_m": camera.height_m + 30 * (n >= 12)},
    "focal length 50% too long": lambda n, camera: {"focal": camera.focal * 1.5},
    "one fix 33 m off": lambda n, camera: {"latitude": camera.latitude + 3e-4 * (n == 8)},
    "one leg's fixes 15 m off": lambda n, camera: {"longitude": camera.longitude + 2e-4 * (n >= 12)},
    "two pitches level": lambda n, camera: {"pitch_deg": 0} if n in (8, 14) else {},
    "every pitch 25° off": lambda n, camera: {"pitch_deg": camera.pitch_deg + 25},
}


def add_photos(store: Store, paths: Sequence[Path]) -> dict[str, int]:
    """Their frames, by name. Thumbnails are cached, as detection leaves them."""
    frames = {}
    for path in paths:
        photo = read_photo(path)
        with store.media.stage(path) as staged, store.db.write() as db:
            to = ingest.Destination(sources.ensure_collection(db, "Survey"), "Survey", path.name)
            frames[path.name] = ingest.keep_photo(store, db, staged, photo, to).id
        store.cache.put(frames[path.name], pictures.previews(frames[path.name], photo.rgb, []))
    return frames


def landed(points: list[Any], cameras: dict[str, Camera], size_wh: tuple[int, int]) -> Floats:
    """(N, 2, 3): each feature's latitude, longitude and radius, from each of its photos."""
    found = [
        locate(cameras[name], size_wh, [xy * 2])[0]
        for point in points
        for name, xy in zip(point["photos"], point["xy"], strict=True)
    ]
    return np.array([(one.latitude, one.longitude, one.radius_m) for one in found], float).reshape(-1, 2, 3)


def report(title: str, found: Floats, unharmed: Floats) -> None:
    origin, radii = Camera(*found[0, 0, :2]), found[..., 2]
    places = origin.offsets_of(found[..., :2])
    gaps = np.linalg.norm(places[:, 0] - places[:, 1], axis=1)
    moved = np.linalg.norm(places - origin.offsets_of(unharmed[..., :2]), axis=2)
    print(
        f"{title:28} median {np.median(gaps):5.2f} m, worst {gaps.max():5.2f} m; "
        f"{np.sum(~(gaps <= np.hypot(*radii.T)))} of {len(gaps)} outside their radii (median {np.median(radii):.1f} m, "
        f"widest {radii.max():.1f} m); at most {moved.max():.1f} m from where the true tags put them"
    )


def survey(store: Store, folder: Path) -> None:
    paths, points = sorted(folder.glob("*.JPG")), json.loads((folder / "tie_points.json").read_text())["points"]
    recorded = {path.name: camera for path in paths if (camera := read_camera(path))}
    frames = add_photos(store, paths)
    started = time.process_time()
    upkeep.catch_up(store)
    checking_s, unharmed = time.process_time() - started, None
    for title, fault in FAULTS.items():
        with store.db.write() as db:
            cameras = (replace(camera, **fault(n, camera)) for n, camera in enumerate(recorded.values()))
            placements.change(db, 1, {key: {"recorded": asdict(camera)} for key, camera in enumerate(cameras, 1)})
            placements.ask(db, Work.ADJUST, 1)
        upkeep.catch_up(store)
        with store.db.read() as db:
            rows = placements.of_sources(db, 1, range(1, len(paths) + 1))
        size_wh = rows[0].width, rows[0].height
        found = landed(points, {row.name: placing.camera_in(row) for row in rows}, size_wh)
        if unharmed is None:
            report("by the tags alone", landed(points, recorded, size_wh), unharmed := found)
        report(title, found, unharmed)
    long_report(store, frames.values(), size_wh)
    of_command, of_search = checking_s / command_s(folder), checking_s / search_s(paths)
    print(f"Checking took {checking_s:.1f} core-seconds: {of_command:.0%} of `detect`, {of_search:.0%} of its search.")


def long_report(store: Store, frame_ids: Collection[int], size_wh: tuple[int, int]) -> None:
    """Of boxes put at random."""
    random = np.random.default_rng(0)
    with store.db.write() as db:
        run = proposals.ensure_run(db, "m", "m", {})
        for frame_id in frame_ids:
            corners = random.uniform(0, np.subtract(size_wh, 30), (PEOPLE // len(frame_ids), 2)).tolist()
            proposals.add(
                db, frame_id, run, "", [{"x1": x, "y1": y, "x2": x + 15, "y2": y + 30, "score": 1} for x, y in corners]
            )
        db.execute(schema.boxes.update().values(state="confirmed"))
        placements.change(db, 1, {key: {"adjusted": None} for key in frame_ids})  # Or some would be views of others.
    lines = map_export.write(store, Filter(1), "report", page := store.folder / "report.html", lambda *_: None)
    print(f"{lines[0]} Their report is {page.stat().st_size / 1e6:.0f} MB.")


def command_s(folder: Path) -> float:
    before = os.times()
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "tinyspot", "detect", str(folder)]
        subprocess.run(command, env=os.environ | {"TINYSPOT_DATA": data}, check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def search_s(paths: Sequence[Path]) -> float:
    """Decoding and searching, with the model already open."""
    finder = Finder(fetch(DEFAULT_MODEL))
    finder.find(read_photo(paths[0]).rgb, "auto")
    started = time.process_time()
    for path in paths:
        finder.find(read_photo(path).rgb, "auto")
    return time.process_time() - started


def made_up_flight(store: Store, count: int) -> None:
    """Checked and placed photos on a grid, with someone confirmed in every fourth and someone waiting in the next."""
    overlap, size_wh = Overlap(40, (0, 0), (), 0.2, 0.01), (4000, 3000)
    with store.db.write() as db:
        sources.ensure_collection(db, "Flight")
        run, capture = proposals.ensure_run(db, "m", "m", {}), sources.ensure_row(db, schema.captures, name="c").id
        tables: dict[Any, list[dict[str, Any]]] = {}
        for key in range(1, count + 1):
            place = 47 + key % math.isqrt(count) * 2e-4, 8 + key // math.isqrt(count) * 5e-4
            camera = Camera(*place, 40, key % 7, -90, 0, 0.7, overlap=overlap)
            source = {"sha256": f"{key:064}", "name": f"DJI_{key:05}.JPG", "format": "JPEG", "bytes": 1}
            box = {"x1": 900, "y1": 900, "x2": 920, "y2": 930, "size": 30, "score": 0.5 if key % 4 < 2 else 0.02}
            rows: dict[Any, dict[str, Any]] = {
                schema.sources: source | {"id": key, "width": 4000, "height": 3000, "capture_id": capture},
                schema.memberships: {"collection_id": 1, "source_id": key},
                schema.frames: {"id": key, "source_id": key, "taken_at": datetime(2026, 5, 3), "run_id": run},
                schema.boxes: box
                | {"id": key, "frame_id": key, "run_id": run, "state": "waiting" if key % 4 else "confirmed"},
                placements_table: {"collection_id": 1, "source_id": key, "stage": 0, "run_id": run}
                | {"latitude": place[0], "longitude": place[1], "recorded": asdict(camera)}
                | stored_positions.columns(camera, size_wh, {key: (900, 900, 920, 930)}, 0, None),
            }
            for table, row in rows.items():
                tables.setdefault(table, []).append(row)
        for table, filled in tables.items():
            db.execute(table.insert(), filled)
    upkeep.catch_up(store)


def big_map(store: Store, count: int) -> None:
    made_up_flight(store, count)
    started = time.process_time()
    answer = to_json(view.of(store, 1, 0.25))
    print(f"{count:,} photos take {time.process_time() - started:.2f} core-seconds, for {len(answer) / 1e6:.1f} MB.")
    with LiveApp(store.folder) as app, sync_playwright() as playwright, launch_chromium(playwright) as browser:
        page = browser.new_page(viewport=SCREEN)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_s() -> float:
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return float(next(each["value"] for each in metrics if each["name"] == "ThreadTime"))

        for _ in range(3):
            with page.expect_request("**/ground_map", timeout=0):
                page.goto(f"{app.url}/map")
            started, busy_before_s = time.perf_counter(), busy_s()
            page.get_by_test_id("scale").filter(has_text="m").wait_for(timeout=0)
            waited_s, drawing_s = time.perf_counter() - started, busy_s() - busy_before_s
            print(
                f"From its request to the drawn map: {waited_s:.2f} s, with {drawing_s:.2f} core-seconds in the page."
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("survey", type=Path, nargs="?")
    what.add_argument("--photos", type=int)
    options = parser.parse_args()
    cv2.setNumThreads(0)  # As in the worker.
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        big_map(store, options.photos) if options.photos else survey(store, options.survey)


if __name__ == "__main__":
    main()
