"""Screens refresh on timers. Here those run fast, so that a refresh falls in the middle of whatever the user began."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose, crowd, open_tab, review_link, sharp
from tests.support.fixtures import record, seed

QUICK_TIMERS = "{ const every = setInterval; setInterval = (task, ms) => every(task, Math.min(ms, 20)); }"
SLOW_ANSWERS = """{
  const send = fetch;
  fetch = (...asked) => send(...asked).then((answer) => new Promise((done) => setTimeout(done, 200, answer)));
}"""
# Streamlit asks for a widget's run from a timer without delay. Refreshes get in before it, and are not yet answered.
LATE_RUNS = """{
  const [later, { send }] = [setTimeout, WebSocket.prototype];
  setTimeout = (task, ms, ...rest) => later(task, ms || 60, ...rest);
  WebSocket.prototype.send = function (message) { later(send.bind(this, message.slice()), 200); };
}"""


def test_the_job_list_does_not_blank_the_review_that_it_leads_to(app, page):
    page.goto(app.url)
    page.get_by_role("button", name="Try a sample picture").click()
    review_link(page).wait_for(timeout=240_000)

    page.add_init_script(QUICK_TIMERS)
    page.reload()
    review_link(page).click()
    expect(page).to_have_url(f"{app.url}/review?collection=Made-up+sample")
    open_tab(page, "Frames")
    expect(page.get_by_test_id("frame")).to_contain_text("made-up-crowd.jpg")


@pytest.mark.slow
def test_tabs_open_where_asked_though_answers_are_slower_than_refreshes(store, app, page):
    video = record(store, {1: lambda _: (10, 100, 25, 140, 0.8)}, name="gate_20260503_220000.mp4", collection="Gate")
    seed(store, crowd(2), name="door.png", collection="Gate")
    page.add_init_script(QUICK_TIMERS + SLOW_ANSWERS)
    title = page.get_by_test_id("frame")

    page.goto(f"{app.url}/review?frame={video.frames[6]}")
    sharp(page)
    expect(title).to_contain_text("22:00:03")
    for _ in range(2):
        open_tab(page, "Frames")
        expect(title).to_contain_text("door.png")
        open_tab(page, "Video")
        expect(title).to_contain_text("22:00:00")


@pytest.mark.slow
def test_a_choice_holds_though_a_refresh_reports_it_first(store, app, page):
    for name in ("Beach", "Cliff"):
        seed(store, crowd(2), collection=name)
    page.add_init_script(QUICK_TIMERS + LATE_RUNS)

    page.goto(f"{app.url}/export?in=Beach")
    expect(page.get_by_text("from Beach")).to_be_visible()
    choose(page, "Collection", "Cliff")
    expect(page.get_by_text("from Cliff")).to_be_visible()
