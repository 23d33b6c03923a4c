"""Each page speaks of the collection's job, and leads to its next step."""

import csv
import re

from playwright.sync_api import expect

from tests.browser.driving import cards_on_screen, choose, crowd
from tests.support.audited import audited
from tests.support.fixtures import act, record, seed
from workflows import library


def test_pages_lead_to_who_was_there_or_to_labels(store, tmp_path, app, page):
    def press(name):
        page.get_by_role("button", name=name).click()

    def export_is_on(format_name, heading):
        expect(page.get_by_role("radio", name=format_name, exact=True)).to_be_checked()
        expect(page.get_by_text(heading)).to_be_visible()

    video = record(store, {1: lambda _: (9, 9, 20, 40, 0.9), 2: lambda _: (90, 9, 99, 40, 0.01)}, collection="Gate")
    act(store, "confirm", video.frames[0], video.tracks[1][0], whole=True)
    audited(store, tmp_path / "set")
    beach = seed(store, crowd(3))
    bar, position = page.get_by_test_id("complete"), page.get_by_test_id("position")

    page.goto(f"{app.url}/gallery?in=Beach")
    expect(bar).to_have_text("Nobody confirmed yet")
    press("Show the unjudged finds")
    expect(position).to_contain_text("of 3")
    choose(page, "Verdict", "confirmed")
    press("Review the finds")
    cards_on_screen(page, 3)
    page.locator(".card").first.click()
    press("The rest are people")
    expect(bar).to_have_text("2 people confirmed")
    expect(page.get_by_role("button", name="See the people")).to_be_visible()

    choose(page, "Purpose", "Making labels")
    expect(bar).to_have_text("0 of 1 frame complete")
    expect(page.get_by_role("button", name="Finish frames")).to_be_visible()
    assert library.purpose(store, beach.collection) == "labels"
    choose(page, "Purpose", "Finding people")
    press("See the people")
    expect(position).to_contain_text("of 2")

    # The two pages share their filters, but not the verdict that they start with.
    press("Export…")
    export_is_on("Report", "2 confirmed people to export")
    page.locator("header").get_by_text("Gallery", exact=True).click()
    expect(position).to_contain_text("of 2")
    page.locator("header").get_by_text("Results", exact=True).click()
    page.get_by_role("menuitem", name="Export").click()
    export_is_on("Report", "2 confirmed people to export")
    expect(page.get_by_role("combobox", name="Verdict")).to_have_value("")
    choose(page, "Collection", "Gate")
    export_is_on("Events", "1 event to export")
    expect(bar).to_have_text("1 visit confirmed")
    press(re.compile("Export$"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["verdict"], row["camera"]) == ("confirmed", "gate")

    page.goto(f"{app.url}/overview?collection=Survey")
    page.get_by_role("link", name="Next: Check the suspects").click()
    page.get_by_role("tab", name="Summary").click()
    press("Export the corrected labels")
    expect(page.get_by_role("radio", name="Corrected labels")).to_be_checked()
    expect(page.get_by_text("1 frame to export")).to_be_visible()
