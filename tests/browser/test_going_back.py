"""Undo, reloads, the browser's Back and old links, on one shared server."""

import re

import pytest
from playwright.sync_api import expect

from storage.queries import tasks as stored_tasks
from storage.store import Store
from tests.browser.driving import cards_on_screen, choose, crowd, drag, open_tab, saved, sharp, vouch
from tests.browser.test_navigation import go
from tests.support.fixtures import seed, states
from tests.support.team import HOST, PASSWORD, STREAMLIT, with_team, without_worker
from workflows import library, tasks
from workflows.review import spot_check, views

SIZE = (1280, 960)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return with_team(Store(tmp_path_factory.mktemp("data")))


@pytest.fixture(scope="module")
def app(store):
    command = (*STREAMLIT, "--server.allowedHosts", HOST, "--server.allowedHosts", "127.0.0.1", "--server.port")
    with without_worker(store, {}, command) as running:
        yield running


def enter(page, address):
    page.goto(address)
    page.get_by_label("Name", exact=True).fill("ann")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    saved(page)


def press(page, key, said):
    page.keyboard.press(key)
    expect(page.get_by_test_id("message")).to_contain_text(said)


@pytest.mark.no_worker
def test_marks_and_undo_outlast_a_reload_in_their_own_tab_and_collection(store, app, page):
    photo = seed(store, crowd(45), collection="Bay", size_wh=SIZE)
    seed(store, crowd(3), collection="Cove")
    marked = page.locator(".card[data-mark=odd]")
    enter(page, f"{app.url}/review?collection=Bay")
    first = cards_on_screen(page, 40)
    page.keyboard.press("3")
    page.reload()
    assert cards_on_screen(page, 40) == first
    expect(marked).to_have_attribute("data-box", str(first[2]))
    press(page, "Enter", "39 people, 1 rejected")

    # It starts with a copy of the first tab's storage.
    with page.expect_popup() as opened:
        page.evaluate("open(location.href)")
    cards_on_screen(opened.value, 5)
    press(opened.value, "Control+z", "Nothing to undo")
    opened.value.close()
    choose(page, "Collection", "Cove")
    cards_on_screen(page, 3)
    press(page, "Control+z", "Nothing to undo")
    choose(page, "Collection", "Bay")
    cards_on_screen(page, 5)
    press(page, "Control+z", "Undone: 39 people, 1 rejected")
    assert (cards_on_screen(page, 40), set(states(store, *first))) == (first, {"waiting"})
    expect(marked).to_have_attribute("data-box", str(first[2]))

    open_tab(page, "Frames")
    counts = page.get_by_test_id("counts")
    drag(page, (600, 600), (630, 660), "right")
    page.get_by_role("button", name="Delete the box").click()
    expect(page.get_by_test_id("message")).to_have_text("Deleted 1 box")
    page.reload()
    expect(counts).to_contain_text("0 confirmed")
    press(page, "Control+z", "Undone: Deleted 1 box")
    expect(counts).to_contain_text("1 confirmed")
    press(page, "Control+y", "Redone: Deleted 1 box")
    expect(counts).to_contain_text("0 confirmed")
    assert len(views.frame(store, photo.frame)["boxes"]) == 45

    slider = page.get_by_test_id("stSlider").first
    track = slider.get_by_role("slider").bounding_box()
    page.mouse.click(track["x"] + track["width"] / 2 + 30, track["y"] + track["height"] / 2)
    expect(slider.get_by_test_id("stSliderThumbValue")).not_to_have_text("0.25")
    expect(slider.get_by_role("slider")).not_to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_test_id("selection")).to_contain_text("Unjudged")
    press(page, "Delete", "Rejected 1 box")


def test_back_old_links_and_questions(store, app, page):
    photo = seed(store, crowd(2), collection="Dunes")
    with store.db.write() as db:
        stored_tasks.create(db, kind="export", title="Old labels", asked={})
    dialog = page.get_by_role("dialog")
    enter(page, f"{app.url}/review?confidence=0.3")
    page.get_by_role("tab", name="Spot check").click()
    page.get_by_role("button", name="Start a spot check").click()
    vouch(page)
    expect(page.get_by_test_id("estimate")).to_contain_text("1 of")
    page.get_by_role("button", name="Start again").click()
    expect(dialog).to_contain_text("lost for good")
    page.keyboard.press("Escape")
    sharp(page)
    assert spot_check.state(store, photo.collection)["checked"] == 1

    at_review = page.url
    go(page, "Results", "Export")
    for answer, left in (("Keep", 1), ("Stop the export", 0)):
        page.get_by_role("button", name="Cancel").press("Enter")
        dialog.get_by_role("button", name=answer).press("Enter")
        expect(dialog).to_have_count(0)
        assert len(tasks.of_kind(store, "export")) == left
    expect(page).to_have_url(re.compile(r"/export\?.*in=Dunes"))
    page.go_back()
    expect(page.get_by_role("tab", name="Spot check")).to_be_visible()
    expect(page).to_have_url(at_review)

    page.goto(f"{app.url}/overview")
    expect(page).to_have_url(f"{app.url}/overview?collection=Dunes")
    library.rename(store, photo.collection, None, "Sands")
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("no collection named “Dunes”")
    choose(page, "Collection", "Sands")
    expect(page.get_by_role("tab", name="Spot check")).to_be_visible()

    go(page, "Results", "Overview")
    expect(page.get_by_role("heading", name="Sands")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()
    page.go_back()
    expect(page).to_have_url(re.compile("sign-in.*review"))
    expect(page.get_by_label("Password")).to_be_visible()
