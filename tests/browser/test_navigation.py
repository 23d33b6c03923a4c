import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose, crowd
from tests.support.fixtures import seed


def go(page, menu, name):
    page.locator("header").get_by_text(menu, exact=True).click()
    page.get_by_role("menuitem", name=name).click()


@pytest.mark.no_worker
def test_the_collection_in_hand_goes_along_from_page_to_page(store, app, page):
    page.goto(f"{app.url}/audit")
    expect(page.get_by_role("link", name="Import labels")).to_be_visible()

    for name in ("Beach", "Cliff"):
        seed(store, crowd(2), collection=name)
    page.goto(f"{app.url}/review?collection=Beach")
    expect(page.get_by_test_id("crops")).to_be_visible()
    go(page, "Results", "Overview")
    expect(page.get_by_role("heading", name="Beach")).to_be_visible()
    go(page, "Results", "Export")
    expect(page.get_by_text("from Beach")).to_be_visible()
    expect(page).to_have_url(f"{app.url}/export?in=Beach")

    choose(page, "Collection", "Cliff")
    expect(page.get_by_text("from Cliff")).to_be_visible()
    go(page, "Results", "Overview")
    expect(page.get_by_role("heading", name="Cliff")).to_be_visible()
    for name in ("Beach", "Cliff", "Beach"):
        choose(page, "Collection", name)
        expect(page.get_by_role("heading", name=name)).to_be_visible()

    go(page, "Results", "Export")
    expect(page.get_by_text("from Beach")).to_be_visible()
    page.get_by_test_id("stSidebar").get_by_role("button", name="Clear").click()
    expect(page.get_by_text("from all collections")).to_be_visible()

    choose(page, "Collection", "Beach")
    expect(page.get_by_text("from Beach")).to_be_visible()
    seed(store, crowd(2), collection="Dunes")
    go(page, "Results", "Overview")
    expect(page.get_by_role("heading", name="Dunes")).to_be_visible()
