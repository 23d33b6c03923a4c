"""What do a few pages of verdicts teach, how soon, and what does the reviewer feel of it?

The labels review the set as in `benchmarks.review_effort`, with the app running. `first_crop_s` runs from the verdict
that starts the first round until a box of the learned model is on offer. Meanwhile keys are pressed in Chromium, and
`saved_ms` is the time from each to the server's word that it is on disk. After `--verdicts`, the collection's model is
scored on each set of `--then`.
"""

import json
import statistics
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.detection import ap50, ours
from benchmarks.support.analysed import analysed, arguments
from benchmarks.support.live_app import SCREEN, LiveApp, launch_chromium
from benchmarks.support.replay import POLL_S, Replay, on_a_copy
from benchmarks.workbench import NOTE_PRESSES, TIME_KEYS
from storage.queries.boxes import browse
from storage.queries.filters import Filter
from storage.store import Store
from workflows import model_choice
from workflows.learn import rounds, schedule, status

PRESS_EVERY_MS = 500


def _judge_until(replay: Replay, verdicts: int, judged: int) -> None:
    while judged < verdicts and (page := replay.next_page([])):
        steps = list(islice(replay.judged(page), verdicts - judged))
        replay.submit(steps)
        judged += len(steps)


def _has_new_crop(store: Store, collection: int) -> bool:
    choice = model_choice.choices(store)[collection]
    with store.db.read() as db:
        return bool(choice.id and browse.count_boxes(db, Filter(collection, verdict="waiting", model=choice.name)))


def _has_trained(store: Store, collection: int, count: int) -> bool:
    with store.db.read() as db:
        return sum(not each.is_running for each in rounds.of_collection(db, collection)) >= count


def _press_until(page: Page, is_over: Callable[[], bool]) -> list[float]:
    """Posture keys, which are stored as a verdict is, but teach nothing."""
    while not is_over():
        page.keyboard.press("12"[page.evaluate("times.saved.length") % 2])
        page.wait_for_timeout(PRESS_EVERY_MS)
    return list(page.evaluate("times.saved"))


def _first_round(store: Store, replay: Replay, url: str) -> dict[str, Any]:
    key = replay.collection
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        page = browser.new_context(viewport=SCREEN).new_page()
        page.add_init_script(NOTE_PRESSES)
        with store.db.read() as db:
            (box,) = browse.boxes_by_id(db, replay.next_page([])[:1])
        page.goto(f"{url}/review?frame={box.frame_id}&box={box.id}")
        page.wait_for_selector(".stage[data-sharp=true]")
        page.evaluate(TIME_KEYS)
        _judge_until(replay, schedule.FIRST_VERDICTS, 0)
        began = time.monotonic()
        saved = _press_until(
            page,
            lambda: _has_new_crop(store, key) or (_has_trained(store, key, 1) and not status.of(store, key)["busy"]),
        )
        first_crop_s = round(time.monotonic() - began) if _has_new_crop(store, key) else None
    high = statistics.quantiles(saved, n=20)[-1]
    saved_ms = {"median": round(statistics.median(saved)), "95%": round(high), "worst": round(max(saved))}
    return {"first_crop_s": first_crop_s, "saved_ms": saved_ms, "presses": len(saved)}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--verdicts", type=int, default=200)
    parser.add_argument("--then", type=Path, nargs="*", default=[], metavar="DATASET")
    options = parser.parse_args()
    with analysed(__doc__, options) as (original, photos), on_a_copy(original) as store:
        replay = Replay(store, photos)
        with LiveApp(store.folder) as app:
            print(json.dumps(_first_round(store, replay, app.url)), flush=True)
            if not options.then:
                return
            replay.wait_for_learning()
            _judge_until(replay, options.verdicts, schedule.FIRST_VERDICTS)
            is_due = options.verdicts >= schedule.FIRST_VERDICTS * schedule.GROWTH
            while is_due and not _has_trained(store, replay.collection, 2):
                time.sleep(POLL_S)
        model = model_choice.choices(store)[replay.collection].name
        for test in options.then:
            found, _ = ours("auto", sorted((test / "images").iterdir()), model_choice.resolved(store, model))
            print(json.dumps({"set": str(test), "model": model, "ap50": ap50(test, found)}), flush=True)


if __name__ == "__main__":
    main()
