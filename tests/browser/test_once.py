"""One action acts once. Presses carry their own times, so a busy machine cannot stretch a double click."""

import time

import pytest
from playwright.sync_api import expect

from storage.queries import tasks as stored_tasks
from tests.browser.driving import cards_on_screen, crowd, open_tab, saved, sharp
from tests.support.audited import audited
from tests.support.fixtures import count_verdicts, frame_state, record, seed
from workflows import tasks


def clicks(control, gap_s, between=lambda: None, count=2, as_single=False):
    """In one place, whatever comes to be there. `between` waits for the first click's outcome."""
    control.hover()
    box, session = control.bounding_box(), control.page.context.new_cdp_session(control.page)
    place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left"}
    control.page.keyboard.press("Shift")  # Any other key ends the last gesture.
    start = time.time()
    for number in range(count):
        click = place | {"clickCount": 1 if as_single else number + 1, "timestamp": start + number * gap_s}
        for kind in ("mousePressed", "mouseReleased"):
            session.send("Input.dispatchMouseEvent", click | {"type": kind})
        if not number:
            between()


def enters(page, gap_s, between, held=False):
    page.keyboard.press("Shift")
    session, start = page.context.new_cdp_session(page), time.time()
    key = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13}
    for number in range(2):
        down = {"type": "keyDown", "text": "\r", "autoRepeat": held and number > 0, "timestamp": start + number * gap_s}
        session.send("Input.dispatchKeyEvent", key | down)
        if number or not held:
            session.send("Input.dispatchKeyEvent", key | {"type": "keyUp"})
        if not number:
            between()


def named(page, name):
    return page.get_by_role("button", name=name).first


@pytest.mark.no_worker
def test_review_acts_once_and_steps_as_often_as_asked(store, app, page):
    photo = seed(store, crowd(220), size_wh=(1280, 960))
    empty = [seed(store, [], collection="Empty") for _ in range(8)]
    page.goto(f"{app.url}/review?collection=Beach&order=Surest+first")
    cards_on_screen(page, 40)

    def on_page(number):
        expect(page.locator(f".card[data-box='{photo.boxes[40 * number]}'] img")).not_to_have_js_property(
            "naturalWidth", 0
        )
        cards_on_screen(page, 40)

    clicks(named(page, "are people"), 0.15, lambda: on_page(1))
    clicks(named(page, "No people here"), 0.3, lambda: on_page(2), as_single=True)
    enters(page, 0.2, lambda: on_page(3))
    saved(page)
    assert count_verdicts(store) == 120

    open_tab(page, "Frames")
    clicks(named(page, "Next box"), 0.15, count=3)
    expect(page.get_by_test_id("selection")).to_contain_text("0.86")  # The third from the top, in the first column.
    clicks(named(page, "? Unsure"), 0.2)
    saved(page)
    assert count_verdicts(store, kind="unsure") == count_verdicts(store, kind="unsure", box_id=photo.boxes[40]) == 1

    def on_frame(number):
        expect(page.get_by_test_id("frame")).to_contain_text(f"{number} of 8")
        sharp(page)

    page.goto(f"{app.url}/review?frame={empty[0].frame}")
    on_frame(1)
    clicks(named(page, "Complete frame"), 0.3, lambda: on_frame(2))
    clicks(named(page, "Nobody here"), 0.15, lambda: on_frame(3), as_single=True)
    enters(page, 0.6, lambda: on_frame(4), held=True)
    clicks(named(page, "Next frame"), 0.15)
    on_frame(6)
    clicks(named(page, "Complete frame"), 0.7, lambda: on_frame(7))
    on_frame(8)
    saved(page)
    assert [frame_state(store, each.frame) == "complete" for each in empty] == [1, 1, 1, 0, 0, 1, 1, 0]


def test_the_other_pages_act_once_and_so_do_streamlits_buttons(store, tmp_path, app, page):
    audited(store, tmp_path / "set")
    page.goto(f"{app.url}/audit")
    card = page.locator(".card[data-kind=spurious]")
    expect(card.locator("img")).not_to_have_js_property("naturalWidth", 0)
    clicks(card, 0.2, lambda: expect(card).to_contain_text("Removed"))
    saved(page)
    assert (count_verdicts(store, kind="reject"), count_verdicts(store, kind="confirm")) == (1, 0)

    with store.db.write() as db:
        for number in range(4):
            stored_tasks.create(db, kind="import", title=f"Set {number}", asked={}, state="failed", error="Unread")
    page.goto(f"{app.url}/import")
    saved(page)
    dismiss = page.get_by_role("button", name="Dismiss")
    clicks(dismiss.first, 0.3, lambda: expect(dismiss).to_have_count(3), as_single=True)
    dismiss.first.focus()
    enters(page, 0.6, lambda: (expect(dismiss).to_have_count(2), dismiss.first.focus()), held=True)
    page.wait_for_timeout(1000)
    assert len(tasks.of_kind(store, "import")) == 2

    record(store, {}, collection="Gate")
    page.goto(f"{app.url}/events")
    clicks(named(page, "Clip it all"), 0.3)
    expect(page.get_by_text("The clip is listed below the events.")).to_be_visible()
    assert len(tasks.of_kind(store, "clip")) == 1
