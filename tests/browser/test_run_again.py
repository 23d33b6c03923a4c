from importlib.metadata import distribution

import pytest
from playwright.sync_api import expect

from tests.browser.driving import cards_on_screen, choose, review_link, saved
from tests.support.fixtures import eventually
from tests.support.reruns import on_show


@pytest.mark.slow
def test_people_who_were_confirmed_and_undone_are_there_once_after_another_run(app, page, store):
    page.goto(app.url)
    bus = distribution("ultralytics").locate_file("ultralytics/assets/bus.jpg")
    page.locator("input[type=file][multiple]:not([accept])").set_input_files(bus)
    review_link(page).click(timeout=240_000)
    expect(page.get_by_test_id("crops").locator(".card").nth(2)).to_be_visible()
    people = len(cards_on_screen(page, page.get_by_test_id("crops").locator(".card").count()))
    for key, confirmed in (("Enter", people), ("Control+z", 0)):
        page.wait_for_timeout(600)  # Sooner, it would be the second half of a double press.
        page.keyboard.press(key)
        eventually(lambda count=confirmed: sum(box.state == "confirmed" for box in on_show(store)) == count)
    saved(page)
    first_run = on_show(store)[0].run_id

    page.goto(app.url)
    choose(page, "Detail", "finest")
    page.get_by_role("tab", name="Run again").click()
    page.get_by_role("button", name="Run again").click()
    eventually(lambda: any(box.run_id != first_run for box in on_show(store)), 120)
    review_link(page).first.click()
    cards_on_screen(page, people)
    assert first_run not in {box.run_id for box in on_show(store)}
