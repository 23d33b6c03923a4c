import json
from collections import defaultdict

import numpy as np
from playwright.sync_api import expect

from detector.boxes import iou
from storage.queries import sources
from storage.queries.boxes import proposals
from storage.schema import corners_of
from tests.browser.driving import cards_on_screen, saved
from tests.support.fixtures import box_rows, states

PHOTOS = 10
LEARNING_MS = 400_000


def thermal(shared):
    """The people in every third of the most crowded photos."""
    folder = shared / "data/hit-uav/train"
    coco, people = json.loads((folder / "annotations.json").read_text()), defaultdict(list)
    paths = {image["id"]: folder / "images" / image["file_name"].rpartition("/")[2] for image in coco["images"]}
    for label in coco["annotations"]:
        x, y, width, height = label["bbox"]
        people[paths[label["image_id"]]] += [(x, y, x + width, y + height)] * (not label.get("iscrowd"))
    return {path: np.array(people[path]) for path in sorted(people, key=lambda path: -len(people[path]))[::3][:PHOTOS]}


def test_five_pages_of_thermal_crops_bring_people_whom_stock_weights_gave_no_box(tinyspot, app, page, store, shared):
    photos = thermal(shared)
    assert tinyspot("detect", *photos).returncode == 0
    labels = {path.name: people for path, people in photos.items()}

    def people_at(name, boxes):
        overlap = iou(np.array([corners_of(box) for box in boxes]), labels[name])
        return {(name, row.argmax()) for row in overlap if row.max() >= 0.3}

    with store.db.read() as db:
        frames = [sources.frame_of(db, source.id) for source in sources.list_sources(db, None)]
        boxed = set().union(*(people_at(each.name, proposals.of_run(db, each.id, each.run_id)) for each in frames))

    found, judged, cards = set(), {}, page.get_by_test_id("crops").locator(".card")

    def judge_page():
        expect(cards.first).to_be_visible()
        ids = cards_on_screen(page, cards.count())
        for index, box in enumerate(box_rows(store, *ids)):
            new = people_at(box.name, [box]) - found
            found.update(new)
            assert box.id not in judged
            judged[box.id] = "confirmed" if new else "rejected"
            if not new:
                cards.nth(index).dispatch_event("click")
        page.wait_for_timeout(500)  # Sooner, it would be the second half of a double press.
        page.keyboard.press("Enter")
        expect(page.locator(f".card[data-box='{ids[0]}']")).to_have_count(0)
        saved(page)

    page.goto(f"{app.url}/review")
    while len(judged) < 120:
        judge_page()
    line = page.get_by_test_id("learning")
    expect(line).to_contain_text("Learning from your")
    in_view = cards_on_screen(page, cards.count())
    expect(line).to_contain_text("more to look at. Model: my-footage_learned-1", timeout=LEARNING_MS)
    assert cards_on_screen(page, len(in_view)) == in_view
    assert found <= boxed

    for _ in range(3):
        judge_page()
    assert len(found - boxed) >= 3
    assert states(store, *judged) == list(judged.values())
