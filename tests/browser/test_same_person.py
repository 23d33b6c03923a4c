import pytest
from playwright.sync_api import expect

from tests.browser.driving import cards_on_screen, saved
from tests.support.fixtures import record
from tests.support.reruns import finish, tracks_on_show


def leaves(n):
    return n <= 5 and (250 + 10 * n, 100, 270 + 10 * n, 150, 0.9)


def returns(n):
    return n >= 9 and (390 - 10 * n, 100, 410 - 10 * n, 150, 0.8)


@pytest.mark.no_worker
def test_the_grid_leads_to_the_question_whose_answer_can_be_undone_and_taken_back(store, app, page):
    finish(store, record(store, {1: leaves, 2: returns}, count=15))
    page.goto(f"{app.url}/review")
    cards_on_screen(page, 2)
    expect(page.locator(".track-facts").first).to_have_text("#1 3 s 0.90", use_inner_text=True)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Same person?").click()
    pane = page.get_by_test_id("same-person")

    def answer(key, tracks):
        expect(pane.locator("canvas.loop:not([data-step='0'])")).to_have_count(2)
        page.keyboard.press(key)
        expect(pane).to_contain_text("No questions left")
        saved(page)
        assert len(tracks_on_show(store)) == tracks

    expect(pane).to_contain_text("Unseen for 2.0 s")
    page.keyboard.press("ArrowRight")
    expect(pane).to_contain_text("1 question passed over")
    page.get_by_role("tab", name="Same person?").click()
    answer("y", 1)
    page.keyboard.press("Control+z")
    expect(pane).to_contain_text("1 to go")
    answer("n", 2)
